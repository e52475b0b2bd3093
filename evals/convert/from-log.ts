/** Makes a case of a conversation in OpenAI's chat shape. */
import { messageOf } from '../../graph/errors.ts';
import { parseJsonKeepingDigits } from '../../graph/json-numbers.ts';
import { isJson } from '../../graph/json-text.ts';
import { textOf } from '../../graph/messages.ts';
import { conversationField, type Agent } from '../../sdk/agent.ts';
import { validHistory, type SentCall, type SentMessage } from '../../sdk/models/history.ts';
import { argumentsIn } from '../../sdk/tool-loop/run-tool.ts';
import { parseArguments, parseResult, type Tool } from '../../sdk/tool.ts';
import { END_OF_RECORDING, exchangesOf, type Exchange, type Recording } from '../../testing/recordings/recording.ts';
import {
  callsPattern,
  exactly,
  filled,
  modelAnswer,
  submission,
  toolAnswers,
  type Answered,
  type Draft,
} from './draft.ts';

interface Target {
  agent: Agent;
  userId: string | undefined;
  warn: (message: string) => void;
}

/** Nothing, if the model never answered a user in it. */
export function caseFromLog({ id, messages }: Recording, { agent, userId, warn }: Target): Draft | undefined {
  const field = conversationField(agent);
  if (!field) throw new Error(`Agent "${agent.name}" has no messages() field, so it holds no conversations.`);
  const exchanges = exchangesOf(validHistory(messages));
  if (exchanges.length === 0) {
    warn(`${id}: Left out, because it holds no answer to a user.`);
    return undefined;
  }

  function answered({ function: call }: SentCall, result: SentMessage | undefined): Answered[] {
    const tool = agent.tools.get(call.name);
    try {
      if (!tool) throw new Error(`Agent "${agent.name}" has no such tool.`);
      const args = parseArguments(tool, argumentsIn(call.arguments));
      return [{ tool: tool.name, args, answer: answerOf(tool, textOf(result)) }];
    } catch (error) {
      warn(`${id}: The call of "${call.name}" is not expected to run. ${messageOf(error)}`);
      return [];
    }
  }

  const callsByTurn = exchanges.map(({ work }) =>
    work.flatMap(({ tool_calls = [] }, at) =>
      tool_calls.flatMap((call, index) => answered(call, work[at + 1 + index])),
    ),
  );
  const calls = callsByTurn.flat();
  const effects = calls.filter(({ tool }) => agent.tools.get(tool)?.effect);
  return {
    id,
    agent: agent.name,
    userId,
    autoApprove: true,
    caches: false,
    // A log holds no summaries, and a request for one must not take a recorded answer.
    summary: agent.graph.schema.fields.has('summary') ? 'Earlier turns are left out.' : undefined,
    turns: exchanges.map((exchange, at) => turnOf(exchange, field, callsByTurn[at] ?? [])),
    // A live model may word its replies and order its reads as it likes. Its effects must not change.
    expect: { effects: effects.map(expected) },
    tools: toolAnswers(calls),
  };
}

function turnOf({ input, work, reply }: Exchange, field: string, calls: Answered[]): object {
  const answers = [...work.filter(({ role }) => role === 'assistant'), reply ?? END_OF_RECORDING];
  const isWhole = work.flatMap(({ tool_calls = [] }) => tool_calls).length === calls.length;
  return {
    ...submission({ [field]: input }, field),
    model: answers.map(modelAnswer),
    ifScripted: filled({ calls: callsPattern(calls.map(expected), isWhole), reply: textOf(reply) || undefined }),
  };
}

function expected({ tool, args }: Answered): object {
  return { tool, args: exactly(args) };
}

/** A log holds only the text that the model read. Text that the tool could not have returned tells of its failure. */
function answerOf(tool: Tool, text: string): Answered['answer'] {
  const readings: unknown[] = isJson(text) ? [parseJsonKeepingDigits(text), text] : [text];
  // Unless the tool declares an output, only an object or a list is read as JSON. A number or null would reach the model changed.
  const candidates = tool.definition.output || /^\s*[[{]/.test(text) ? readings : [text];
  const result = candidates.find((candidate) => isResultOf(tool, candidate));
  return result === undefined ? { error: { code: 'RECORDED_ERROR', message: text } } : { result };
}

function isResultOf(tool: Tool, value: unknown): boolean {
  try {
    parseResult(tool, value);
    return true;
  } catch {
    return false;
  }
}
