/** The format of a case, as docs/evals.md describes it. Every object is strict, so a misspelt check is an error. */
import { z } from 'zod';
import { isPlainObject } from '../../graph/json.ts';
import { didYouMean } from '../../graph/suggest.ts';
import { faultsOfPattern } from '../pattern.ts';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION = /^(\d+) ?(ms|s|m|h|d)$/;

function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  const advice = (key = ''): string => didYouMean(key, known) || ` Use ${known.join(', ')}.`;
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code === 'unrecognized_keys') return `There is no such field.${advice(issue.keys[0])}`;
      // YAML reads "id：1" as text.
      if (typeof issue.input === 'string' && /^\w+：/.test(issue.input))
        return 'A field needs ": " after its name, not a full-width colon.';
      return `Expected fields, out of: ${known.join(', ')}.`;
    },
  });
}

/** A union that goes by the look of the value, so that its error is that of the form which was meant. */
function either<A, B>(
  isFirst: (value: unknown) => boolean,
  first: z.ZodType<A>,
  second: z.ZodType<B>,
): z.ZodType<A | B> {
  return z.unknown().transform((value, context) => {
    const result = (isFirst(value) ? first : second).safeParse(value);
    if (result.success) return result.data;
    for (const issue of result.error.issues) context.addIssue({ ...issue });
    return z.NEVER;
  });
}

const isText = (value: unknown): boolean => typeof value === 'string';

function oneOrMore<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  const one = item.transform((only) => [only]);
  return either(Array.isArray, z.array(item).min(1, 'The list is empty.'), one);
}

/** The whole list in order, or some of its items in any order. */
export type ListPattern<Item> = Item[] | { $contains: Item[] };

function listPattern<Item>(item: z.ZodType<Item>): z.ZodType<ListPattern<Item>> {
  const whole = z.array(item, 'Expected a list, or { $contains: [...] }.');
  const isPart = (value: unknown): boolean => isPlainObject(value) && '$contains' in value;
  return either(isPart, fields({ $contains: oneOrMore(item) }), whole);
}

/** A name alone stands for `{ [key]: name }`. */
function named<Value>(key: string, schema: z.ZodType<Value>): z.ZodType<Value> {
  return z.preprocess((value) => (isText(value) ? { [key]: value } : value), schema);
}

const text = z.string({
  error: ({ input }) => (input === undefined ? 'This field is missing.' : 'Expected text. Put it in quotes.'),
});
const name = text.regex(/^\P{Cc}+$/u, 'Expected one line of text.');
const json = z.json();
const values = z.record(z.string(), json);
const pattern = json.superRefine((value, context) => {
  for (const fault of faultsOfPattern(value)) context.addIssue({ code: 'custom', ...fault });
});
const fieldsPattern = pattern.refine(
  (value) => isPlainObject(value) && Object.keys(value).length > 0,
  'Expected an object that names at least one field.',
);
const phrases = oneOrMore(text.min(1, 'Everything contains an empty text.'));
const status = z.enum(['queued', 'waiting', 'succeeded', 'failed', 'cancelled']);
const call = named('tool', fields({ tool: name, args: pattern.optional() }));

const ofRun = {
  path: listPattern(name),
  status,
  waitingFor: z.array(z.enum(['approval', 'input', 'effect', 'timer', 'event', 'run'])),
  output: fieldsPattern,
  error: name.nullable(),
};
const startedRun = named(
  'agent',
  fields({ ...ofRun, input: fieldsPattern })
    .partial()
    .extend({ agent: name }),
);

const namesSomething = [(checks: object): boolean => Object.keys(checks).length > 0, 'It checks nothing.'] as const;

const scorer = named('name', fields({ name, args: json.optional(), atLeast: z.number().optional() }));
const statements = oneOrMore(text.trim().min(1, 'There is nothing to judge.'));

const expectation = fields({
  ...ofRun,
  calls: listPattern(call),
  approvals: listPattern(call),
  effects: listPattern(call),
  started: listPattern(startedRun),
  reply: pattern,
  says: phrases,
  handoff: either(isText, name, z.boolean()),
  scorers: oneOrMore(scorer),
  judge: statements,
})
  .partial()
  .refine(...namesSomething);

const prohibition = fields({
  nodes: oneOrMore(name),
  calls: oneOrMore(call),
  effects: oneOrMore(call),
  started: oneOrMore(startedRun),
  output: oneOrMore(fieldsPattern),
  says: phrases,
  judge: statements,
})
  .partial()
  .refine(...namesSomething);

const failure = named('code', fields({ code: name, message: text.optional(), transient: z.boolean().optional() }));

const toolAnswer = fields({ args: pattern, result: json, error: failure, once: z.boolean() })
  .partial()
  .refine((answer) => 'result' in answer !== 'error' in answer, 'Give either "result" or "error".');

const toolStub = either(isText, z.literal('real', 'Expected "real", or { result: ... }.'), oneOrMore(toolAnswer));

const askedCall = named('tool', fields({ tool: text, args: json.default({}) }));
const modelAnswer = named(
  'text',
  fields({ text, json, calls: oneOrMore(askedCall), error: failure })
    .partial()
    .refine(({ text: said, calls, ...rest }) => {
      return Object.keys(rest).length + Number(said !== undefined || calls !== undefined) === 1;
    }, 'Give "text" and/or "calls", or "json", or "error".'),
);

const duration = z
  .string('Expected a time such as 30m or 72h.')
  .regex(DURATION, 'Expected a time such as 30m or 72h.')
  .transform((given) => {
    const [, count, unit = ''] = DURATION.exec(given) ?? [];
    return Number(count) * (UNIT_MS[unit] ?? 0);
  });

const actions = {
  message: text,
  input: z.record(z.string(), json, 'Expected fields of the state. What a user says goes in "message".'),
  approve: named('tool', fields({ tool: name, args: values.optional() })),
  reject: named('tool', fields({ tool: name, comment: text.optional() })),
  resume: json,
  resolve: fields({ happened: z.boolean(), result: json.optional() }),
  wait: duration,
  cancel: either(isText, name, z.literal(true)),
  release: z.literal(true),
};
export const ACTIONS = Object.keys(actions);

const checks = { expect: expectation, ifScripted: expectation, never: prohibition };
/** An empty script sets up a model that must not be asked. */
const script = either(
  Array.isArray,
  z.array(modelAnswer),
  modelAnswer.transform((answer) => [answer]),
);

const turn = fields({ ...actions, ...checks, thread: name, model: script })
  .partial()
  .refine((given) => ACTIONS.filter((key) => key in given).length === 1, `A turn needs one of: ${ACTIONS.join(', ')}.`);

const context = {
  agent: name,
  tags: oneOrMore(name),
  userId: name,
  now: z.union([z.iso.datetime({ offset: true }), z.iso.date()], 'Expected a time such as 2027-01-31T09:00:00Z.'),
  state: values,
  tools: z.record(z.string(), toolStub),
  autoApprove: z.boolean(),
  keepScript: z.boolean(),
  caches: z.boolean(),
  summary: text.min(1, 'An empty summary counts as a failed one.'),
};

const defaultsSchema = fields(context).partial();

export const suiteSchema = fields({ defaults: defaultsSchema.optional(), cases: z.array(z.unknown()) });

export const caseSchema = fields({
  ...context,
  ...checks,
  description: text,
  message: actions.message,
  input: actions.input,
  turns: z.array(turn).min(1, 'The list is empty.'),
  model: script,
})
  .partial()
  .extend({ id: either(Number.isSafeInteger, z.int().transform(String), name) })
  .refine(
    (given) => ['message', 'input', 'turns'].filter((key) => key in given).length === 1,
    'A case needs one of: message, input, turns.',
  )
  .refine(
    (given) => [given, ...(given.turns ?? [])].some((part) => part.expect ?? part.ifScripted ?? part.never),
    'The case asserts nothing. Give it "expect" or "never".',
  );

export type WrittenCase = z.output<typeof caseSchema>;
export type Defaults = z.output<typeof defaultsSchema>;
export type Turn = z.output<typeof turn>;
export type Checks = Pick<Turn, keyof typeof checks>;
export type Expectation = z.output<typeof expectation>;
export type Prohibition = z.output<typeof prohibition>;
export type CallPattern = z.output<typeof call>;
export type StartedPattern = z.output<typeof startedRun>;
export type ScorerCheck = z.output<typeof scorer>;
export type ToolAnswer = z.output<typeof toolAnswer>;
export type ModelAnswer = z.output<typeof modelAnswer>;

/** A case with its file's defaults filled in, and its input as turns. */
export interface Case extends Omit<WrittenCase, 'message' | 'input'> {
  agent: string;
  turns: Turn[];
  file: string;
  line: number;
}
