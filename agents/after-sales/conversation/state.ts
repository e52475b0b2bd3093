import { type Context, messages, perRun, type StateOf, textOf, type UpdateOf, z } from 'holdpoint';
import { Intent, Language } from '../reader/reading.ts';
import { Order, OrderId } from '../shop/shop.ts';

/** One thing to do for the customer. Each is a node of the graph. */
export const Task = z.enum([
  'withdraw_refund',
  'tell_refund_status',
  'tell_policy',
  'tell_order_status',
  'offer_remedy',
  'request_refund',
  'request_exchange',
  'ask_wish',
]);
export type Task = z.infer<typeof Task>;

/** What the customer has said about the matter in hand. It builds up over a question and its answer. */
const Request = z.object({
  words: z.string().default(''),
  amount: z.number().nullable().default(null),
  currency: z.string().nullable().default(null),
  /** That of a sum such as "1.200", until the order's currency has settled it. */
  separator: z.enum(['.', ',']).nullable().default(null),
  /** The customer may have named a sum or a part of the order, which was not read. */
  hasUnreadSum: z.boolean().default(false),
  /** The order was named for this request, and not only remembered from an earlier one. */
  namesOrder: z.boolean().default(false),
  /** The order for the tasks that remain, where the first is about another. */
  nextOrderId: OrderId.nullable().default(null),
  defect: z.boolean().default(false),
  certainty: z.enum(['inferred', 'stated', 'confirmed']).default('stated'),
});
export type Request = z.infer<typeof Request>;
export const NO_REQUEST: Request = Request.parse({});

const Question = z.object({
  about: z.enum(['wish', 'order', 'amount', 'remedy', 'confirmation']),
  text: z.string(),
  /** The order that a "yes" would mean. */
  suggestedOrderId: OrderId.optional(),
  /** The orders that it lists, in their order. */
  offeredIds: z.array(OrderId).optional(),
  /** Saying the wish again does not confirm it. */
  needsYes: z.boolean().optional(),
});
type Question = z.infer<typeof Question>;

const Outcome = z.enum([
  'answered',
  'clarifying',
  'refund_requested',
  'refund_refused',
  'refund_withdrawn',
  'ticket_opened',
  'handed_off',
]);

export const fields = {
  // Kept from one message to the next.
  messages: messages(),
  language: Language.default('en'),
  orderId: OrderId.nullable().default(null),
  request: Request.default(NO_REQUEST),
  /** A question leaves its task at the head of this list, to be tried again with the answer. */
  tasks: z.array(Task).default([]),
  question: Question.nullable().default(null),
  questionsInARow: z.int().default(0),
  failuresInARow: z.int().default(0),
  hasRequestedRefund: z.boolean().default(false),
  /** The order of which the customer last asked for a part, until a refund of it opens. */
  partAskedOf: OrderId.nullable().default(null),
  /** Ticket ids by kind and order, so that asking twice opens one. */
  tickets: z.record(z.string(), z.string()).default({}),
  /** How the last turn ended. `understand` uses it to read the next message, and then clears it. */
  outcome: Outcome.nullable().default(null),

  // Set afresh for each message.
  /** Input: the language to answer in, where the caller knows it. */
  locale: perRun(Language.nullable().default(null)),
  intents: perRun(z.array(Intent).default([])),
  order: perRun(Order.nullable().default(null)),
  /** What the customer calls the order in question, if `understand` has found it. */
  orderName: perRun(z.string().nullable().default(null)),
  /** As `understand` fetched it, so that it is not fetched twice. */
  namedOrder: perRun(Order.nullable().default(null)),
  /** The customer's orders, where they have been listed and the one in question is not among them. */
  otherOrders: perRun(z.array(Order).nullable().default(null)),
  /** The orders that the message may mean, where it is not sure which. */
  candidateIds: perRun(z.array(OrderId).default([])),
  /** How the shop failed `understand`. The turn has no time to try it again. */
  shopFailure: perRun(z.object({ code: z.string(), message: z.string() }).nullable().default(null)),
  sentences: perRun(z.array(z.string()).default([])),
  trouble: perRun(z.object({ reason: z.string(), detail: z.string() }).nullable().default(null)),
  refundRunId: perRun(z.string().nullable().default(null)),

  /** The input of a run that only files a handoff's ticket with the shop. */
  handoffTicket: z.object({ orderId: OrderId.optional(), summary: z.string() }).nullable().default(null),
};

export type State = StateOf<typeof fields>;
export type Update = UpdateOf<typeof fields>;
export type Node = (state: State, ctx: Context) => Update | Promise<Update>;

/** Ends the current task with something to say. */
export function done(state: State, ...sentences: string[]): Update {
  return { tasks: state.tasks.slice(1), sentences: [...state.sentences, ...sentences] };
}

/** Turns to the order of the remaining tasks, if that is another. A yes to the finished task does not confirm the next. */
export function moveOn({ request }: State): Update {
  const { nextOrderId } = request;
  const certainty = nextOrderId || request.certainty === 'confirmed' ? 'inferred' : request.certainty;
  return {
    request: { ...request, nextOrderId: null, certainty },
    ...(nextOrderId && { orderId: nextOrderId, order: null }),
  };
}

/** Ends the turn with a question. The next message is a run of its own, so nothing waits for it. */
export function ask(state: State, question: Question): Update {
  // A choice or a confirmation shows that the customer was understood, unless it has to be put again.
  const isOffer = question.about === 'remedy' || question.about === 'confirmation';
  const isRepeat = textOf(state.messages.findLast(({ role }) => role === 'assistant')).endsWith(question.text);
  return { question, questionsInARow: isOffer && !isRepeat ? 1 : state.questionsInARow + 1 };
}
