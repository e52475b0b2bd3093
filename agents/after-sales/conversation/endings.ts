// The ways in which a turn ends: with a reply, with an apology, or in the hands of staff.
import { textOf } from 'holdpoint';
import { shorten } from '../shorten.ts';
import type { ShopTools } from '../tools.ts';
import { type Node, replies, type State, type Update } from './state.ts';

const MAX_FAILURES_IN_A_ROW = 2;
const SUMMARY_MESSAGES = 8;
const SUMMARY_MESSAGE_LENGTH = 500;

export const reply: Node = (state) => {
  const { question, sentences, outcome, questionsInARow } = state;
  return {
    ...send(state, question ? [...sentences, question.text] : sentences),
    outcome: outcome ?? (question ? 'clarifying' : 'answered'),
    questionsInARow: question ? questionsInARow : 0,
    failuresInARow: 0,
  };
};

/** One failure may be a passing fault. Another in a row goes to staff. */
export const apologise: Node = (state, { error }) => {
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
    ...send(state, [...state.sentences, replies(state).shopDown]),
    outcome: state.outcome ?? 'answered',
    failuresInARow,
  };
};

export const handOff: Node = async (state, ctx) => {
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
  await ctx.startRun({ agent: ctx.agent, input: { handoffTicket } });

  const fresh = { question: null, questionsInARow: 0, failuresInARow: 0 };
  return { ...send(state, [...state.sentences, replies(state).handedOff]), ...fresh, outcome: 'handed_off' };
};

export const fileHandoffTicket =
  ({ openTicket }: ShopTools): Node =>
  async ({ handoffTicket }, ctx) => {
    if (handoffTicket) await ctx.call(openTicket, { kind: 'handoff', ...handoffTicket });
    return { handoffTicket: null, outcome: 'ticket_opened' };
  };

/** For a run that fails. It still says what had been done. */
export const fallback = (state: State): string => joined(state, [...state.sentences, replies(state).unfinished]);

const joined = ({ language }: State, sentences: string[]): string => sentences.join(language === 'zh' ? '' : ' ');

function send(state: State, sentences: string[]): Update {
  return { messages: [{ role: 'assistant', content: joined(state, sentences) }], sentences: [] };
}
