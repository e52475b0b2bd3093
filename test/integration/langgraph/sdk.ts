import { Client, type Message } from '@langchain/langgraph-sdk';

export interface Values {
  messages: Message[];
  log: unknown[];
  n: number;
  __interrupt__?: { id: string; value: unknown }[];
}

export interface Part {
  id?: string;
  event: string;
  data: unknown;
}

/** LangGraph's own client, as a team that has one would point it at Holdpoint. */
export function sdkOf({ url, key }: { url: string; key: string }, defaultHeaders = {}) {
  return new Client<Values>({
    apiUrl: `${url}/langgraph`,
    apiKey: key,
    defaultHeaders,
    callerOptions: { maxRetries: 0 },
  });
}

export const says = (content: string) => ({ input: { messages: [{ type: 'human', content }] } });

export async function all(stream: AsyncIterable<Part>, onEach?: (part: Part) => unknown) {
  const parts: Part[] = [];
  for await (const part of stream) {
    parts.push(part);
    await onEach?.(part);
  }
  return parts;
}

export const dataOf = <Data = Values>(parts: Part[], event: string) =>
  parts.filter((part) => part.event === event).map(({ data }) => data as Data);

/** The status, code and detail that a call was refused with. */
export function refusalOf(call: Promise<unknown>) {
  return call.then(
    () => 'not refused',
    ({ status, text }: { status: number; text: string }) => {
      const { code, detail } = JSON.parse(text) as { code: string; detail: string };
      return `${status} ${code} ${detail}`;
    },
  );
}
