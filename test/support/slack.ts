import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { until } from './until.ts';

interface Text {
  type: string;
  text: string;
}
interface Block {
  type: string;
  block_id?: string;
  text?: Text;
  element?: { action_id: string };
  elements?: { action_id: string; value?: string; url?: string }[];
}
export interface Message {
  ts: string;
  text: string;
  blocks: Block[];
}
type Answer = Record<string, unknown>;
/** What happens around a call in place of the plain answer. `act` carries it out. A number is an HTTP status. */
type Mishap = (act: () => Answer) => Answer | number | Promise<Answer | number>;

const CHANNEL = 'C0DESK';
const LONGEST: Record<string, number> = { header: 150, section: 3000 };

export const wordsOf = ({ blocks }: Message) => blocks.flatMap(({ text }) => text?.text ?? []).join('\n');
export const buttonsOf = ({ blocks }: Message) => blocks.flatMap(({ elements }) => elements ?? []);

/** Slack's Web API and Socket Mode on loopback, as far as Holdpoint uses them. */
export async function startSlack() {
  const server = createServer();
  const sockets = new WebSocketServer({ server });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const messages: Message[] = [];
  const whispers: (Message & { user: string })[] = [];
  const users = new Map<string, object>();
  const mishaps = new Map<string, Mishap[]>();
  const acknowledged: string[] = [];
  let clock = 1_700_000_000;
  const now = () => `${clock++}.000100`;

  function act(method: string, form: URLSearchParams): Answer {
    const content = { text: form.get('text')!, blocks: JSON.parse(form.get('blocks') ?? '[]') as Block[] };
    if (content.blocks.some(({ type, text }) => text && (text.text === '' || text.text.length > LONGEST[type]!)))
      return { ok: false, error: 'invalid_blocks' };
    if (method === 'apps.connections.open') return { url: `ws://${host}/link` };
    if (method === 'auth.test') return { team: 'Shop', team_id: 'T0HOME', user: 'holdpoint' };
    if (method === 'users.info') return { user: users.get(form.get('user')!) };
    // Only a new message may name its channel by name.
    if (form.get('channel') !== (method === 'chat.postMessage' ? '#desk' : CHANNEL))
      return { ok: false, error: 'channel_not_found' };
    const ts = form.get('ts') ?? now();
    if (method === 'chat.postMessage') messages.push({ ts, ...content });
    else if (method === 'chat.postEphemeral') whispers.push({ ts, ...content, user: form.get('user')! });
    else {
      const message = messages.find((each) => each.ts === ts);
      if (!message) return { ok: false, error: 'message_not_found' };
      Object.assign(message, content);
    }
    return { channel: CHANNEL, ts };
  }

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const method = request.url!.replace('/api/', '');
    const form = new URLSearchParams(await readText(request));
    const token = method === 'apps.connections.open' ? 'xapp-test' : 'xoxb-test';
    const isKnown = request.headers.authorization === `Bearer ${token}`;
    const usual = () => (isKnown ? act(method, form) : { ok: false, error: 'invalid_auth' });
    const answer = await (mishaps.get(method)?.shift() ?? usual)(usual);
    if (typeof answer === 'number') return response.writeHead(answer, { 'retry-after': '1' }).end();
    return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ ok: true, ...answer }));
  }
  server.on('request', (request, response) => void serve(request, response));
  sockets.on('connection', (socket) => {
    socket.on('message', (data: Buffer) => acknowledged.push(JSON.parse(data.toString()).envelope_id));
    socket.send(JSON.stringify({ type: 'hello' }));
  });

  /** Returns once Holdpoint has acknowledged it. */
  async function push(payload: object) {
    const socket = await until(() => [...sockets.clients].find((each) => each.readyState === each.OPEN), 'a socket');
    const id = randomUUID();
    socket.send(JSON.stringify({ type: 'interactive', envelope_id: id, payload }));
    await until(() => acknowledged.includes(id), 'an acknowledgement');
  }

  return {
    env: {
      SLACK_BOT_TOKEN: 'xoxb-test',
      SLACK_APP_TOKEN: 'xapp-test',
      SLACK_CHANNEL: '#desk',
      SLACK_API_URL: `http://${host}/api`,
    },
    messages,
    push,
    /** Adds a member whose id is their address. */
    join: (email: string, more = {}) =>
      void users.set(email, { id: email, team_id: 'T0HOME', is_email_confirmed: true, profile: { email }, ...more }),
    /** Each happens to one of the next calls of the method. */
    plan: (method: string, ...next: Mishap[]) => void mishaps.set(method, next),
    /** Waits for a message that holds all these words. */
    shows: (...words: string[]) =>
      until(() => messages.find((each) => words.every((word) => wordsOf(each).includes(word))), words.join(' and ')),
    /** Waits for what only this user is told, and forgets it. */
    async whisperTo(user: string) {
      const whisper = await until(() => whispers.find((each) => each.user === user), `a word to ${user}`);
      return wordsOf(whispers.splice(whispers.indexOf(whisper), 1)[0]!);
    },
    /** `typed` goes into the message's field, if it has one. Returns the payload, which a test may push again. */
    async click(user: string, message: Message, actionId: string, typed: string | null = null) {
      const fields = message.blocks.flatMap(({ block_id: id, element }) =>
        element ? [[id, { [element.action_id]: { type: 'plain_text_input', value: typed } }]] : [],
      );
      const state = { values: Object.fromEntries(fields) as object };
      const button = buttonsOf(message).find((each) => each.action_id === actionId)!;
      const actions = [{ type: 'button', action_id: actionId, value: button.value, action_ts: now() }];
      const payload = { type: 'block_actions', user: { id: user }, channel: { id: CHANNEL }, message, state, actions };
      await push(payload);
      return payload;
    },
    dropConnections() {
      for (const socket of sockets.clients) socket.terminate();
    },
    close() {
      this.dropConnections();
      server.close().closeAllConnections();
    },
  };
}
