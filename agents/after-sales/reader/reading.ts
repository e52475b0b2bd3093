import { z } from 'holdpoint';

export const Intent = z.enum([
  'query_order',
  'apply_refund',
  'refund_status',
  'cancel_refund',
  'refund_policy',
  'report_defect',
  'exchange',
  'transfer_human',
  'unknown',
]);
export type Intent = z.infer<typeof Intent>;

/** A tag such as `en` or `pt-BR`. */
export const Language = z.string().regex(/^[a-z]{2,3}(?:-[a-z\d]{2,8})*$/i, 'Expected a language tag, such as "en".');
export type Language = z.infer<typeof Language>;

/** What a customer's message says. It is all that a model gets to decide, and none of it is trusted. */
export const Reading = z.object({
  intents: z.array(Intent).describe('Everything that the message asks for.'),
  orderId: z.string().nullable().describe('The order id in this message, without "#".'),
  amount: z.number().nullable().describe('The refund asked for, as written: 12.5 for "$12.50", -5 for "-5".'),
  currency: z.string().nullable().describe("The amount's symbol or ISO 4217 code, if the customer gave one."),
  answer: z.enum(['yes', 'no']).nullable().describe('The answer to a yes-or-no question that was just asked.'),
  inferred: z.boolean().describe('True if the wish, the order or the amount is a guess and was not said outright.'),
  language: z.enum(['en', 'zh']).nullable().describe('Null if the message does not show it, as with a bare order id.'),
});
export type Reading = z.infer<typeof Reading>;

/** What makes a short message readable: "1234" answers the last question, and "cancel it" means the open refund. */
export interface Situation {
  askedFor?: 'order' | 'amount' | 'confirmation' | 'remedy' | 'wish';
  refundRequested?: boolean;
  /** The confirmation asked for is of a withdrawal, so "cancel it" agrees. */
  withdrawalOffered?: boolean;
  /** The order that the conversation is about so far. */
  orderId?: string | null;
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
