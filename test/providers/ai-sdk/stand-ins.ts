/** Anthropic, Google and Bedrock on loopback, each behind its real provider package. */
import type { IncomingHttpHeaders } from 'node:http';
import { crc32 } from 'node:zlib';
import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createAnthropic as createAnthropic4 } from '@ai-sdk/anthropic-4';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { afterAll, beforeAll } from '@jest/globals';
import type { AiSdkModel } from '../../../sdk/models/model.ts';
import { serveChat, type ChatServer } from '../../../testing/recordings/chat-server.ts';

/** Each uses 1,000 tokens of input, of which 600 were cached, and 50 of output. With `ending: null` it breaks off. */
export interface Answer {
  words?: string[];
  /** Comes with the signature "signed". */
  thought?: string;
  call?: { name: string; args: string };
  ending?: 'length' | 'filtered' | null;
}

export type Reply = Answer | { status: number; body: object; headers?: object } | { events: object[] };

export interface Provider {
  modelId: string;
  model(baseURL: string, modelId: string): AiSdkModel;
  events(answer: Answer): object[];
  frame(event: object): string | Buffer;
}

const asEvent = (event: object) => `data: ${JSON.stringify(event)}\n\n`;

function anthropicEvents({ words = [], thought, call, ending }: Answer) {
  const block = (index: number, content_block: object, deltas: object[]) => [
    { type: 'content_block_start', index, content_block },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
  const usage = { input_tokens: 400, cache_read_input_tokens: 600, output_tokens: 1 };
  const stop_reason = ending ? { length: 'max_tokens', filtered: 'refusal' }[ending] : call ? 'tool_use' : 'end_turn';
  const signed = [
    { type: 'thinking_delta', thinking: thought },
    { type: 'signature_delta', signature: 'signed' },
  ];
  const said = words.map((text) => ({ type: 'text_delta', text }));
  const input = [{ type: 'input_json_delta', partial_json: call?.args }];
  const end = [
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 50 } },
    { type: 'message_stop' },
  ];
  return [
    { type: 'message_start', message: { id: 'msg_1', role: 'assistant', usage } },
    ...(thought ? block(0, { type: 'thinking', thinking: '' }, signed) : []),
    ...(said.length > 0 ? block(1, { type: 'text', text: '' }, said) : []),
    ...(call ? block(2, { type: 'tool_use', id: 'toolu_1', name: call.name, input: {} }, input) : []),
    ...(ending === null ? [] : end),
  ];
}

function googleEvents({ words = [], thought, call, ending }: Answer) {
  const parts = [
    ...(thought ? [{ text: thought, thought: true }] : []),
    ...words.map((text) => ({ text })),
    ...(call
      ? [{ functionCall: { name: call.name, args: JSON.parse(call.args) }, thoughtSignature: thought && 'signed' }]
      : []),
  ];
  const finishReason = ending ? { length: 'MAX_TOKENS', filtered: 'SAFETY' }[ending] : 'STOP';
  const usageMetadata = {
    promptTokenCount: 1000,
    cachedContentTokenCount: 600,
    candidatesTokenCount: 20,
    thoughtsTokenCount: 30,
  };
  return [
    ...parts.map((part) => ({ candidates: [{ content: { role: 'model', parts: [part] } }] })),
    ...(ending === null ? [] : [{ candidates: [{ finishReason }], usageMetadata }]),
  ];
}

function bedrockEvents({ words = [], thought, call, ending }: Answer) {
  const block = (contentBlockIndex: number, deltas: object[], start?: object) => [
    ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
    ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
    { contentBlockStop: { contentBlockIndex } },
  ];
  const stopReason = ending
    ? { length: 'max_tokens', filtered: 'content_filtered' }[ending]
    : call
      ? 'tool_use'
      : 'end_turn';
  const usage = { inputTokens: 400, cacheReadInputTokens: 600, outputTokens: 50, totalTokens: 1050 };
  const signed = [{ reasoningContent: { text: thought } }, { reasoningContent: { signature: 'signed' } }];
  const said = words.map((text) => ({ text }));
  const toolUse = { toolUseId: 'tooluse_1', name: call?.name };
  return [
    ...(thought ? block(0, signed) : []),
    ...(said.length > 0 ? block(1, said) : []),
    ...(call ? block(2, [{ toolUse: { input: call.args } }], { toolUse }) : []),
    ...(ending === null ? [] : [{ messageStop: { stopReason } }, { metadata: { usage } }]),
  ];
}

/** AWS's event stream: two lengths and their checksum, headers, the payload, and a checksum of it all. */
function awsFrame(event: object) {
  const [[type, payload]] = Object.entries(event) as [[string, object]];
  const uint32 = (value: number) => Buffer.from(new Uint32Array([value]).buffer).swap32();
  const checked = (...parts: Buffer[]) => Buffer.concat([...parts, uint32(crc32(Buffer.concat(parts)))]);
  const header = (name: string, value: string) =>
    Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]);
  const headers = Buffer.concat([header(':message-type', 'event'), header(':event-type', type)]);
  const body = Buffer.from(JSON.stringify(payload));
  return checked(checked(uint32(16 + headers.length + body.length), uint32(headers.length)), headers, body);
}

const claude = { modelId: 'claude-sonnet-4-5', events: anthropicEvents, frame: asEvent };

export const PROVIDERS = {
  anthropic: { ...claude, model: (baseURL, id) => createAnthropic({ baseURL, apiKey: 'key' })(id) },
  'anthropic of ai 7': { ...claude, model: (baseURL, id) => createAnthropic4({ baseURL, apiKey: 'key' })(id) },
  google: {
    modelId: 'gemini-3-flash-preview',
    model: (baseURL, id) => createGoogleGenerativeAI({ baseURL, apiKey: 'key' })(id),
    events: googleEvents,
    frame: asEvent,
  },
  bedrock: {
    modelId: 'us.anthropic.claude-sonnet-4-5-20250929-v1:0',
    model: (baseURL, id) => createAmazonBedrock({ baseURL, apiKey: 'key', region: 'us-east-1' })(id),
    events: bedrockEvents,
    frame: awsFrame,
  },
} satisfies Record<string, Provider>;

export type ProviderName = keyof typeof PROVIDERS;

/** One server for a test file. `play` gives a provider's model that gets these replies from it. */
export function useStandIn() {
  let server: ChatServer;
  let playing: { provider: Provider; replies: Reply[] };
  const requests: { body: Record<string, unknown>; text: string; headers: IncomingHttpHeaders }[] = [];
  beforeAll(async () => {
    server = await serveChat((body, response, { headers }) => {
      requests.push({ body, text: JSON.stringify(body), headers });
      const { provider, replies } = playing;
      const reply = replies.shift();
      if (!reply) throw new Error('The script has no reply left.');
      if ('status' in reply) {
        response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
        return void response.end(JSON.stringify(reply.body));
      }
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      for (const event of 'events' in reply ? reply.events : provider.events(reply))
        response.write(provider.frame(event));
      response.end();
    });
  });
  afterAll(() => server.close());

  function play(name: ProviderName, replies: Reply[], modelId = PROVIDERS[name].modelId) {
    playing = { provider: PROVIDERS[name], replies };
    requests.length = 0;
    return PROVIDERS[name].model(server.url, modelId);
  }
  return { play, requests };
}
