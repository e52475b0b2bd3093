import { englishWords, match, normalise } from './match.ts';
import { findMentions } from './mentions.ts';
import { Intent, type Reading, type Situation } from './reading.ts';
import { sortOutOrders } from './several-orders.ts';

/** Reads English and Chinese with no model. */
export function readByRules(message: string, situation: Situation = {}): Reading {
  const text = normalise(message);
  const found = match(text, situation);
  const several = sortOutOrders(text, situation);
  const { ambiguous, ...mentions } = { ...findMentions(text, situation), ...several?.wish };

  const intents = Intent.options.filter((intent) => found.intents.has(intent));
  const namesUnreadPart = mentions.amount === null && (text.includes('%') || found.shows('part'));
  return {
    intents: intents.length > 0 ? intents : ['unknown'],
    ...mentions,
    answer: found.answer,
    inferred: ambiguous || several !== null || namesUnreadPart || found.inferred,
    language: languageOf(text, englishWords(text)),
  };
}

/** What a reading has no field for. Rules find these, with a model or without. */
export interface Cues {
  /** Set if the message is nothing but politeness. */
  courtesy: 'thanks' | 'farewell' | 'approval' | null;
  retracts: boolean;
  /** "The other one": not the order that the conversation is about. */
  meansOtherOrder: boolean;
  /** The order whose status is asked, where the message names several. */
  statusOrderId: string | null;
}

export function readCues(message: string, situation: Situation): Cues {
  const text = normalise(message);
  const found = match(text, situation);
  const courtesy = (['farewell', 'thanks', 'approval'] as const).find((sign) => found.shows(sign));
  return {
    courtesy: found.saysNoMore && courtesy ? courtesy : null,
    retracts: found.shows('retraction'),
    meansOtherOrder: found.shows('otherOrder'),
    statusOrderId: sortOutOrders(text, situation)?.statusOrderId ?? null,
  };
}

function languageOf(text: string, words: string): Reading['language'] {
  const characters = text.match(/\p{Script=Han}/gu)?.length ?? 0;
  // People write "ok" and "USD" in any language.
  const latin = words.match(/\b(?!(?:ok|usd|cny|rmb)\b)[a-z]{2,}/g)?.length ?? 0;
  if (characters + latin === 0) return null;
  return characters >= latin ? 'zh' : 'en';
}
