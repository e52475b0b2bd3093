import type { Message, NewMessage } from '../../graph/messages.ts';
import type { Context } from '../context.ts';
import { ModelError } from '../errors.ts';
import { keyedCalls } from './history.ts';
import type { Conversation, LoopSettings } from './options.ts';
import { invalidTurnsInARow, outagesIn, reportOf, turnsOfRun } from './progress.ts';
import { resultMessage, toldFailure, type KeyedCall } from './results.ts';
import { batchesOf } from './run-tool.ts';

const OVER_LIMIT = toldFailure({
  code: 'TURN_LIMIT',
  message: 'This call was not run: the limit of steps was reached.',
});

/** Asks the model what to do next, unless the run is stuck. `sent` is what it sees. Returns the messages to add. */
export async function takeTurn<State extends Conversation>(
  loop: LoopSettings<State>,
  state: State,
  sent: NewMessage[],
  ctx: Context,
): Promise<NewMessage[]> {
  const { handOff, system } = loop;
  const turns = turnsOfRun(state.messages);

  async function giveUp(reason: string, trouble: string, content: string): Promise<NewMessage[]> {
    await ctx.handOff({ reason, summary: reportOf(state.messages, trouble) });
    return [{ role: 'assistant', content }];
  }

  const outages = outagesIn(turns);
  if (handOff && outages >= handOff.outages) {
    return giveUp('tool_failures', `${outages} calls found their tool down.`, handOff.reply);
  }

  const content = typeof system === 'function' ? await system(state, ctx) : system;
  const history: NewMessage[] = content ? [{ role: 'system', content }, ...sent] : sent;
  const toolChoice = turns.length === 0 ? loop.asking.toolChoice : undefined;
  const invalidBefore = invalidTurnsInARow(turns);
  // Some providers check a call themselves, and answer a bad one with an error in place of a message.
  const rejections: string[] = [];
  for (;;) {
    const invalid = invalidBefore + rejections.length;
    if (handOff && invalid >= handOff.invalidTurns) {
      const trouble = [`The model's last ${invalid} turns held invalid calls.`, ...rejections].join(' ');
      return giveUp('invalid_actions', trouble, handOff.reply);
    }
    const turnsLeft = loop.maxTurns - turns.length - rejections.length;
    if (turnsLeft <= 0) return [{ role: 'assistant', content: loop.limitReply }];
    try {
      const answer = await ctx.model({
        ...loop.asking,
        toolChoice,
        messages: [...history, ...rejections.map(complaint)],
      });
      const planned = [...turns.map((turn) => turn.calls), keyedCalls(answer)];
      return turnsLeft > 1 && roundsFor(planned, loop) <= loop.rounds ? [answer] : asLastTurn(answer, loop.limitReply);
    } catch (error) {
      if (!(error instanceof ModelError && error.code === 'INVALID_TOOL_USE')) throw error;
      rejections.push(error.message);
    }
  }
}

function complaint(rejection: string): NewMessage {
  return { role: 'user', content: `(Not from the user.) Your tool call was invalid, and was not run. ${rejection}` };
}

/** Those of these turns, and one more for the reply. */
function roundsFor(turns: KeyedCall[][], { tools }: Pick<LoopSettings<Conversation>, 'tools'>): number {
  return turns.reduce((rounds, calls) => rounds + 1 + batchesOf(calls, tools).length, 1);
}

/** No call is made whose result the model could not report. */
function asLastTurn(answer: Message, limitReply: string): NewMessage[] {
  const refusals = keyedCalls(answer).map((call) => resultMessage(call, OVER_LIMIT));
  return refusals.length === 0 ? [answer] : [answer, ...refusals, { role: 'assistant', content: limitReply }];
}
