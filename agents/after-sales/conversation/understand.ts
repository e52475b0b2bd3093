import type { Context } from 'holdpoint';
import type { Settings } from '../options.ts';
import { replyLanguage } from '../reader/language.ts';
import type { LikenessTool } from '../reader/likeness-tool.ts';
import { readByRules } from '../reader/read-by-rules.ts';
import { newText, readMessage } from '../reader/read-message.ts';
import type { Cues, Reading, Situation } from '../reader/reading.ts';
import { refundHistory } from '../refund-history.ts';
import { nameOf } from '../shop/shop.ts';
import { shorten } from '../shorten.ts';
import type { ShopTools } from '../tools.ts';
import { lookUp, ordersOf } from './look-up.ts';
import { awaitsAnswer, plan, WORDS_LENGTH } from './plan.ts';
import { withPolicyQuestions } from './policies.ts';
import type { Node, State, Update } from './state.ts';

/** The rules hold up the process while they read. A longer message is not cut, since its end may take its start back. */
const LONGEST_MESSAGE = 10_000;

/** Turns the new message into a list of tasks. */
export const understand =
  (
    tools: ShopTools,
    likeness: LikenessTool,
    { prompt, modelTimeoutMs, passages, replies, repliesIn }: Settings,
  ): Node =>
  async (state, ctx) => {
    const { messages, question, tasks, orderId, hasRequestedRefund, locale } = state;
    const text = newText(messages);
    if (text.length > LONGEST_MESSAGE) return askForFewerWords(state, text, repliesIn);

    const situation: Situation = {
      askedFor: question?.about,
      refundRequested: hasRequestedRefund,
      withdrawalOffered: question?.about === 'confirmation' && tasks[0] === 'withdraw_refund',
      orderId,
      offeredIds: question?.offeredIds,
      answers: repliesIn(locale ?? state.language).answers,
    };
    const found = await lookUp(text, situation, tools, ctx);
    const read = await readMessage(ctx, {
      messages,
      prompt,
      timeoutMs: modelTimeoutMs,
      likeness,
      situation: { ...situation, orders: ordersOf(found) },
    });
    const intents = withPolicyQuestions(read, passages, awaitsAnswer(state));
    const reading = { ...(found.failure ? await withoutShop(read, ctx) : read), intents };
    const language = locale ?? (await replyLanguage(reading, state.language, Object.keys(replies)));
    const planned = plan(state, reading, repliesIn(language));
    const known = ordersOf(found).find(({ id }) => id === planned.orderId);
    return {
      outcome: null,
      intents,
      language,
      question: null,
      candidateIds: reading.candidateIds,
      shopFailure: found.failure ?? null,
      orderName: known ? nameOf(known) : null,
      namedOrder: found.named ?? null,
      otherOrders: found.listed && planned.tasks?.length && !known ? found.listed : null,
      ...planned,
    };
  };

/** With the shop down, what the customer calls an order cannot be matched to its id, so it is only a guess. */
async function withoutShop(reading: Reading & Cues, ctx: Context): Promise<Reading & Cues> {
  if (reading.orderId === null) return reading;
  const isAboutRefund = reading.intents.every((intent) => intent === 'refund_status' || intent === 'cancel_refund');
  if (!isAboutRefund) return { ...reading, inferred: true };
  // To say "you have no refund for that order" might be false. The customer hears of all their refunds instead.
  const hasRefund = (await refundHistory(ctx)).some(({ orderId }) => orderId === reading.orderId);
  return hasRefund ? reading : { ...reading, orderId: null, meansOtherOrder: true, inferred: true };
}

/** An open question stays open, and the reply puts it again. */
function askForFewerWords(
  { question, tasks, locale, language: known }: State,
  text: string,
  repliesIn: Settings['repliesIn'],
): Update {
  const language = locale ?? readByRules(shorten(text, WORDS_LENGTH)).language ?? known;
  const sentences = [
    repliesIn(language).sentence('tooLong', {
      limit: LONGEST_MESSAGE.toLocaleString(language, { useGrouping: language !== 'zh' }),
    }),
  ];
  return { outcome: 'clarifying', intents: ['unknown'], language, tasks: question ? tasks : [], sentences };
}
