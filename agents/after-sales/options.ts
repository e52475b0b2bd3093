import { type ApprovalPolicy, type defineTool, z } from 'holdpoint';
import { DEFAULT_PROMPT } from './reader/read-message.ts';
import { Replies } from './replies/index.ts';
import { type ReplyOverrides, replyOverridesSchema } from './replies/overrides.ts';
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
  /** The system prompt with which the model reads a message. */
  prompt?: string;
  /** By language, sentences in place of the built-in ones. Any language but `en` and `zh` is added. */
  replies?: ReplyOverrides;
  /** Laid over the time-outs, retries and limits of every call to the shop. */
  guards?: Guards;
}

export type Settings = Required<AfterSalesOptions> & { repliesIn: (language: string) => Replies };

const optionsSchema = z.strictObject({
  shop: z.looseObject({}, 'expected a shop, such as httpShop({ url })'),
  returnDays: z.int().positive().default(30),
  alwaysConfirm: z.boolean().default(false),
  twoApproversFrom: z.record(z.string().regex(/^[A-Z]{3}$/), z.int().nonnegative()).default({ USD: 50_000 }),
  approval: z.union([z.looseObject({ approvers: z.int().positive().optional() }), z.function()]).optional(),
  prompt: z.string().min(1).default(DEFAULT_PROMPT),
  replies: replyOverridesSchema.default({}),
  guards: z.looseObject({}).optional(),
});

export function withDefaults(options: AfterSalesOptions): Settings {
  const { data, error } = optionsSchema.safeParse(options);
  if (error) throw new TypeError(`The options of afterSales are not valid.\n${z.prettifyError(error)}`);
  const { shop, approval = {}, guards = {} } = options;
  const repliesIn = (language: string): Replies => new Replies(language, data.replies, data.returnDays);
  return { ...data, shop, approval, guards, repliesIn };
}
