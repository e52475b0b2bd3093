import { randomBytes } from 'node:crypto';
import { createParser } from 'eventsource-parser';
import { messageOf } from '../../graph/errors.ts';
import { parseJsonKeepingDigits } from '../../graph/json-numbers.ts';
import { ModelError } from '../../sdk/errors.ts';
import { withDistinctIds } from '../../sdk/models/history.ts';
import type { ModelAnswer } from '../../sdk/models/model.ts';
import type { Usage } from '../../sdk/models/usage.ts';
import { errorOf } from './errors.ts';
import { isJson, type Draft, type Protocol } from './protocol.ts';

/** Goes by the content type, since a server may stream when it was not asked to, or the reverse. */
export async function readDraft(
  response: Response,
  protocol: Protocol,
  onText: (text: string) => void,
): Promise<Draft> {
  const draft: Draft = { text: '', refusal: '', calls: [], kept: {} };
  const add = protocol.reader(draft, onText);
  if (!response.headers.get('content-type')?.toLowerCase().includes('text/event-stream')) {
    try {
      // Some servers send a call's arguments as an object, and not as text.
      add(parseJsonKeepingDigits(await response.text()) as never);
      if (!draft.ending) draft.fault ??= { message: 'The body holds no answer.' };
    } catch (error) {
      draft.fault = { message: `The body could not be read. ${messageOf(error)}` };
    }
    return draft;
  }
  try {
    for await (const data of eventsOf(response)) {
      if (data.startsWith('[DONE]')) {
        // Some servers never say why they stopped, and a proxy may put this marker after a stream that broke.
        const hasContent = draft.text !== '' || draft.calls.length > 0;
        if (hasContent && draft.calls.every((call) => isJson(call.function.arguments))) draft.ending ??= 'complete';
        break;
      }
      if (data) add(parseJsonKeepingDigits(data) as never);
      if (draft.fault) break;
    }
  } catch {
    // A broken stream leaves the draft without an ending, unless all that it lost was the count of tokens.
  }
  return draft;
}

async function* eventsOf({ body }: Response): AsyncGenerator<string> {
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(data) });
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    parser.feed(text);
    yield* events.splice(0);
  }
  parser.feed('\n\n');
  yield* events;
}

/** The message of a whole answer. Anything less is an error, so that half a tool call never runs. */
export function answerOf(
  draft: Draft,
  { name, model }: { name: string; model: string },
  usage: Usage | null,
): ModelAnswer {
  const { text, refusal, ending, fault, kept } = draft;
  if (ending === 'length') {
    throw new ModelError('MODEL_CUT_OFF', `Model "${name}" reached its token limit before it finished.`, { usage });
  }
  if (fault) throw errorOf(name, { fault }, usage);
  if (refusal || ending === 'filtered') {
    throw new ModelError('MODEL_REFUSED', `Model "${name}" refused: ${refusal || 'a content filter stopped it.'}`, {
      usage,
    });
  }
  if (!ending) {
    throw new ModelError('STREAM_CUT', `The answer of model "${name}" broke off.`, { usage, transient: true });
  }
  const calls = withDistinctIds(draft.calls, () => `call_${randomBytes(12).toString('hex')}`);
  for (const call of calls) if (!call.function.arguments?.trim()) call.function.arguments = '{}';
  return {
    message: {
      role: 'assistant',
      ...(calls.length > 0 ? { content: text || null, tool_calls: calls } : { content: text }),
      ...(Object.keys(kept).length > 0 && { provider: { model, ...kept } }),
    },
    usage,
  };
}
