import { type Allowance, type ApprovalPolicy, type defineTool, z } from 'holdpoint';
import { type Passage, passagesOf } from './policies/passages.ts';
import { DEFAULT_PROMPT } from './reader/read-message.ts';
import { type Examples, Intent } from './reader/reading.ts';
import { Replies } from './replies/index.ts';
import { type ReplyOverrides, replyOverridesSchema } from './replies/overrides.ts';
import { DAY_MS, type ReturnFirst } from './rules.ts';
import type { RefundRequest, Shop } from './shop/shop.ts';

type RefundApproval = ApprovalPolicy<RefundRequest>;
type Guards = Pick<Parameters<typeof defineTool>[0], 'timeoutMs' | 'retry' | 'concurrency' | 'rateLimit' | 'breaker'>;

export interface AfterSalesOptions {
  shop: Shop;
  /** How long after delivery an order can be refunded or exchanged. The default is 30. */
  returnDays?: number;
  /** Confirms every refund with the customer, and not only those that were inferred. */
  alwaysConfirm?: boolean;
  /** By currency, the amount from which a refund needs two approvers. Any other currency always does. The default is USD 500.00. */
  twoApproversFrom?: Record<string, number>;
  /** Laid over the default, in which an approver may only lower the amount, and has 72 hours. */
  approval?: RefundApproval | ((refund: RefundRequest) => RefundApproval);
  /** Pays refunds of up to `each` with no approval, up to a `total` within `perMs`, which is a day unless set. */
  allowance?: Omit<Allowance<RefundRequest>, 'perMs'> & { perMs?: number };
  /** A delivered order is refunded only once staff, or the event `return.received`, say that the goods are back. */
  returnFirst?: ReturnFirst;
  /** The system prompt with which the model reads a message. */
  prompt?: string;
  /** How long the model may take to read a message, at each of two attempts. The default is 5,000. */
  modelTimeoutMs?: number;
  /** By language, sentences in place of the built-in ones. Any language but `en` and `zh` is added. */
  replies?: ReplyOverrides;
  /** The shop's own text on delivery, warranty and returns. A question is answered with one of its passages. */
  policies?: string | readonly string[];
  /** By intent, messages as the shop's customers write them. An embedding model compares each new one with these too. */
  examples?: Examples;
  /** Laid over the time-outs, retries and limits of every call to the shop. */
  guards?: Guards;
}

export type Settings = Required<Omit<AfterSalesOptions, 'allowance' | 'returnFirst'>> & {
  allowance: Allowance<RefundRequest> | undefined;
  returnFirst?: ReturnFirst | undefined;
  passages: Passage[];
  repliesIn: (language: string) => Replies;
};

const sums = z.record(z.string().regex(/^[A-Z]{3}$/), z.int().nonnegative(), {
  error: ({ code }) => (code === 'invalid_key' ? 'Expected a currency code in capitals, such as USD' : undefined),
});

const text = z.string().trim().min(1);
const optionsSchema = z.strictObject({
  shop: z.looseObject({}, 'expected a shop, such as httpShop({ url })'),
  returnDays: z.int().positive().default(30),
  alwaysConfirm: z.boolean().default(false),
  twoApproversFrom: sums.default({ USD: 50_000 }),
  approval: z.union([z.looseObject({ approvers: z.int().positive().optional() }), z.function()]).optional(),
  allowance: z.looseObject({ each: sums, total: sums }).optional(),
  returnFirst: z
    .strictObject({ withinDays: z.int().positive().max(365), from: sums.optional(), address: text.optional() })
    .optional(),
  prompt: z.string().min(1).default(DEFAULT_PROMPT),
  modelTimeoutMs: z.int().positive().max(600_000).default(5000),
  replies: replyOverridesSchema.default({}),
  policies: z.union([text, z.array(text)], 'expected a text, or a list of texts').default([]),
  examples: z.partialRecord(Intent, z.array(text.max(1000))).default({}),
  guards: z.looseObject({}).optional(),
});

export function withDefaults(options: AfterSalesOptions): Settings {
  const { data, error } = optionsSchema.safeParse(options);
  if (error) throw new TypeError(`The options of afterSales are not valid.\n${z.prettifyError(error)}`);
  const { shop, approval = {}, guards = {} } = options;
  const repliesIn = (language: string): Replies => new Replies(language, data.replies, data);
  const allowance = options.allowance && { ...options.allowance, perMs: options.allowance.perMs ?? DAY_MS };
  return {
    ...data,
    shop,
    approval,
    allowance,
    guards,
    repliesIn,
    passages: [data.policies].flat().flatMap(passagesOf),
  };
}
