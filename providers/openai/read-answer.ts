import { createParser } from 'eventsource-parser';
import { messageOf } from '../../graph/errors.ts';
import { parseJsonKeepingDigits } from '../../graph/json-numbers.ts';
import { isJson } from '../../graph/json-text.ts';
import { emptyDraft, type Draft } from '../common/draft.ts';
import type { Protocol } from './protocol.ts';

/** Goes by the content type, since a server may stream when it was not asked to, or the reverse. */
export async function readDraft(
  response: Response,
  protocol: Protocol,
  onText: (text: string) => void,
): Promise<Draft> {
  const draft = emptyDraft();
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
