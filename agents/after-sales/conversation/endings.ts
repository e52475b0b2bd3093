// The ways in which a turn ends: with a reply, with an apology, or in the hands of staff.
import { textOf } from 'holdpoint';
import type { Settings } from '../options.ts';
import type { Replies } from '../replies/index.ts';
import { MISCONFIGURED } from '../shop/faults.ts';
import { shorten } from '../shorten.ts';
import type { ShopTools } from '../tools.ts';
import { type Node, type State, type Update } from './state.ts';

const MAX_FAILURES_IN_A_ROW = 2;
const SUMMARY_MESSAGES = 8;
const SUMMARY_MESSAGE_LENGTH = 500;

export const reply =
  ({ repliesIn }: Settings): Node =>
  (state) => {
    const { question, sentences, outcome, questionsInARow } = state;
    return {
      ...send(repliesIn(state.language), question ? [...sentences, question.text] : sentences),
      outcome: outcome ?? (question ? 'clarifying' : 'answered'),
      questionsInARow: question ? questionsInARow : 0,
      failuresInARow: 0,
    };
  };

/** One failure may be a passing fault. Another in a row goes to staff, as does one that only they can mend. */
export const apologise =
  ({ repliesIn }: Settings): Node =>
  (state, { error }) => {
    const say = repliesIn(state.language);
    if (error?.code === MISCONFIGURED) return { trouble: { reason: MISCONFIGURED, detail: error.message } };
    const failuresInARow = state.failuresInARow + 1;
    if (failuresInARow >= MAX_FAILURES_IN_A_ROW) {
      return {
        trouble: {
          reason: 'SHOP_FAILED',
          detail: `"${error?.node}" failed again with ${error?.code}: ${error?.message}`,
        },
      };
    }
    return {
      ...send(say, [...state.sentences, say.sentence('shopDown')]),
      outcome: state.outcome ?? 'answered',
      failuresInARow,
    };
  };

export const handOff =
  ({ openTicket }: ShopTools, { repliesIn }: Settings): Node =>
  async (state, ctx) => {
    const say = repliesIn(state.language);
    const { reason, detail } = state.trouble ?? {
      reason: 'NOT_UNDERSTOOD',
      detail: 'Two questions did not make the request clear.',
    };
    const transcript = state.messages
      .slice(-SUMMARY_MESSAGES)
      .map((message) => `${message.role}: ${shorten(textOf(message), SUMMARY_MESSAGE_LENGTH)}`);
    const summary = [detail, ...transcript].join('\n');

    await ctx.handOff({ reason, summary });
    // A ticket is retried for as long as the shop is down. In a run of its own, it keeps nobody waiting.
    const handoffTicket = state.orderId ? { summary, orderId: state.orderId } : { summary };
    if (openTicket) await ctx.startRun({ agent: ctx.agent, input: { handoffTicket } });

    const fresh = { question: null, questionsInARow: 0, failuresInARow: 0 };
    return { ...send(say, [...state.sentences, say.sentence('handedOff')]), ...fresh, outcome: 'handed_off' };
  };

export const fileHandoffTicket =
  ({ openTicket }: ShopTools): Node =>
  async ({ handoffTicket }, ctx) => {
    if (handoffTicket && openTicket) await ctx.call(openTicket, { kind: 'handoff', ...handoffTicket });
    return { handoffTicket: null, outcome: 'ticket_opened' };
  };

/** For a run that fails. It still says what had been done. */
export const fallback =
  ({ repliesIn }: Settings) =>
  (state: State): string => {
    const say = repliesIn(state.language);
    return say.join([...state.sentences, say.sentence('unfinished')]);
  };

function send(say: Replies, sentences: string[]): Update {
  return { messages: [{ role: 'assistant', content: say.join(sentences) }], sentences: [] };
}
