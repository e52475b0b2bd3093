/**
 * Replays recorded conversations against an agent. One loopback server stands in for the model and answers for the
 * tools. A model's request names no thread, so it is matched to its recording by the user's first message, and
 * recordings that share that message take turns. A tool's call is matched by the run's `userId`.
 */
import { randomUUID } from 'node:crypto';
import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf } from '../../graph/errors.ts';
import { textOf } from '../../graph/messages.ts';
import type { SentMessage } from '../../sdk/models/history.ts';
import { serveChat, writeAnswer, type ChatServer } from './chat-server.ts';
import { difference, Playback } from './playback.ts';
import type { Recording } from './recording.ts';

/** Runs the agent on this user's thread, approving what it asks. Gives its reply, or throws if the run fails. */
export type Converse = (userId: string, messages: SentMessage[]) => Promise<string | null>;

export interface ReplayResult {
  id: string;
  /** Empty when every request, call and reply was as recorded. */
  faults: string[];
  replies: number;
  calls: number;
}

export interface Replay extends ChatServer {
  /** May be called for many recordings at once. */
  play(recording: Recording, converse: Converse): Promise<ReplayResult>;
}

export interface ToolRequest {
  userId: string | null;
  name: string;
  args: unknown;
}

export const TOOL_PATH = '/recorded-tool';

export async function startReplay(): Promise<Replay> {
  const byOpening = new Map<string, Playback>();
  const byUser = new Map<string | null, Playback>();
  const queues = new Map<string, LimitFunction>();

  const server = await serveChat((request, response, { url }) => {
    if (url?.endsWith(TOOL_PATH)) {
      const { userId, name, args } = request as unknown as ToolRequest;
      const playback = byUser.get(userId);
      if (!playback) throw new Error('No recording is being played for this user.');
      return void response.end(JSON.stringify({ result: playback.call(name, args) }));
    }
    const playback = byOpening.get(openingOf(request.messages));
    if (!playback) throw new Error("No recording that is being played opens with this user's message.");
    writeAnswer(request, response, playback.answer(request.messages));
  });

  function play(recording: Recording, converse: Converse): Promise<ReplayResult> {
    const opening = openingOf(recording.messages);
    const inTurn = queues.get(opening) ?? pLimit(1);
    queues.set(opening, inTurn);
    return inTurn(async () => {
      const [playback, userId] = [new Playback(recording), `replay-${randomUUID()}`];
      byOpening.set(opening, playback);
      byUser.set(userId, playback);
      const replies = await drive(playback, (messages) => converse(userId, messages));
      byOpening.delete(opening);
      byUser.delete(userId);
      return { id: recording.id, faults: playback.faults, replies, calls: playback.callsRun };
    });
  }

  return { ...server, play };
}

function openingOf(messages: SentMessage[]): string {
  return textOf(messages.find(({ role }) => role === 'user'));
}

/** Stops at the first fault, and returns how many replies were as recorded. */
async function drive(playback: Playback, say: (messages: SentMessage[]) => ReturnType<Converse>): Promise<number> {
  let replies = 0;
  if (playback.exchanges.length === 0) playback.fault('The recording holds no answer to a user.');
  for (const { input, reply } of playback.exchanges) {
    const said = await say(input).catch((error: unknown) => void playback.fault(messageOf(error)));
    if (playback.faults.length > 0 || !reply) break;
    if ((said ?? '') !== textOf(reply)) {
      playback.fault(`Reply ${replies + 1} differs. ${difference(said ?? '', textOf(reply))}`);
      break;
    }
    replies++;
  }
  return replies;
}
