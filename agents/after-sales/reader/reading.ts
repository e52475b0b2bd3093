import { z } from 'holdpoint';
import type { Order } from '../shop/shop.ts';

export const Intent = z.enum([
  'query_order',
  'apply_refund',
  'refund_status',
  'cancel_refund',
  'refund_policy',
  'shop_policy',
  'report_defect',
  'exchange',
  'transfer_human',
  'unknown',
]);
export type Intent = z.infer<typeof Intent>;

/** Messages as customers write them, by what they ask for. */
export type Examples = Partial<Record<Intent, readonly string[]>>;

/** A tag such as `en` or `pt-BR`. */
export const Language = z.string().regex(/^[a-z]{2,3}(?:-[a-z\d]{2,8})*$/i, 'Expected a language tag, such as "en".');

/** What a customer's message says. It is all that a model gets to decide, and none of it is trusted. */
export const Reading = z.object({
  intents: z.array(Intent).describe('Everything that the message asks for.'),
  orderId: z.string().nullable().describe('The order id or number in this message, as written.'),
  amount: z.number().nullable().describe('The refund asked for, as written: 12.5 for "$12.50", -5 for "-5".'),
  currency: z.string().nullable().describe("The amount's symbol or ISO 4217 code, if the customer gave one."),
  answer: z.enum(['yes', 'no']).nullable().describe('The answer to a yes-or-no question that was just asked.'),
  inferred: z.boolean().describe('True if the wish, the order or the amount is a guess and was not said outright.'),
  language: z
    .string()
    .nullable()
    .describe('Its ISO 639-1 code. Null if the message does not show it, as with a bare order id.'),
});
export type Reading = z.infer<typeof Reading>;

/** What a reading has no field for. Rules find these, with a model or without. */
export interface Cues {
  /** The message, with zeros for its ids and sums. */
  words: string;
  /** That of a sum such as "1.200", which only the order's currency can settle. */
  separator: '.' | ',' | null;
  /** The orders that a loose or shared spelling may mean. The customer is asked which. */
  candidateIds: string[];
  /** The order whose status is asked, where the message names several. */
  statusOrderId: string | null;
  /** One wish is for several orders, of which only the first is read. */
  listsOrders: boolean;
  /** "The other one": not the order that the conversation is about. */
  meansOtherOrder: boolean;
  /** Something that looks like an id or a sum was not understood for certain. No model can overrule this. */
  isUnsure: boolean;
  /** The message may name a sum, or a part of the order, that the rules could not read. */
  hasUnreadSum: boolean;
  /** The rules found the wish said outright, or have accounted for every word. */
  isPlain: boolean;
  /** Set if the message is nothing but politeness. */
  courtesy: 'thanks' | 'farewell' | 'approval' | null;
  /** "Ok, thanks", which may only take note of what was said before the question. */
  acknowledges: boolean;
  retracts: boolean;
}

export type KnownOrder = Pick<Order, 'id' | 'number' | 'currency' | 'total' | 'items'>;

/** What makes a short message readable: "1234" answers the last question, and "cancel it" means the open refund. */
export interface Situation {
  askedFor?: 'order' | 'amount' | 'confirmation' | 'remedy' | 'wish';
  refundRequested?: boolean;
  /** The confirmation asked for is of a withdrawal, so "cancel it" agrees. */
  withdrawalOffered?: boolean;
  /** The order that the conversation is about so far. */
  orderId?: string | null;
  /** The orders that the last question listed. */
  offeredIds?: readonly string[] | undefined;
  /** The customer's own orders. */
  orders?: readonly KnownOrder[];
  /** The words for yes and no in the conversation's language. */
  answers?: Record<'yes' | 'no', string[]>;
}

/** The phrases of one language. */
export interface Phrasebook {
  /** Tried in order. A match uses its words up, so that "cancel my refund" is not also read as "refund". */
  rules: readonly Rule[];
  /** "Any news?": of the refund if one was requested, or else of the order. */
  followUp: RegExp;
  /** "Cancel it": the refund if one was requested, or else perhaps the order. */
  callOff: RegExp;
  /** Signs that the customer is only considering a refund or its withdrawal. */
  hedge: RegExp;
  signs: {
    /** The customer wants less than everything back. */
    part: RegExp;
    /** The sum in the message is not the sum that is wanted: "all but $5", "$5 each". */
    arithmetic: RegExp;
    otherOrder: RegExp;
    /** "Never mind", "I meant …": the last request is taken back. */
    retraction: RegExp;
    thanks: RegExp;
    farewell: RegExp;
    /** "Great", "ok". */
    approval: RegExp;
  };
  /** Words that change nothing about a yes or a thank-you. */
  filler: RegExp;
  yes: RegExp;
  no: RegExp;
}

export interface Rule {
  /** Null for words that only look like a request, such as "cancel my newsletter". */
  intent: Intent | null;
  phrases: RegExp;
  inferred?: true;
  /** Too loose to overrule anything: tried only if no rule has matched and no particular answer is awaited. */
  lastResort?: true;
}
