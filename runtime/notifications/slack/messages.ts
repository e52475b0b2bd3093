/** Posts messages to Slack, and keeps them in step with what they tell of. */
import { isDeepStrictEqual } from 'node:util';
import { WebAPIPlatformError, WebAPIRateLimitedError, type WebClient } from '@slack/web-api';
import { Refusal } from '../../requests/refusal.ts';
import type { Runtime } from '../../runtime.ts';
import type { Channel } from '../channels.ts';
import { ownWords } from '../language.ts';
import { CALLS_FOR_A_PERSON, idOf, readNotice, type Subject } from '../notice.ts';
import { botClient, type SlackSettings } from './api.ts';
import { contentOf, erasedContent, type SlackContent } from './blocks.ts';

/** The errors of `chat.update` after which that message can never be changed. */
const MESSAGE_GONE = ['message_not_found', 'cant_update_message', 'edit_window_closed'];
/** A delivery can wait for a channel to come back. One erased message must not hold up all the others. */
const OUT_OF_REACH = [...MESSAGE_GONE, 'channel_not_found', 'is_inactive'];
/** Retention erases many runs at once, and must not use up the rate limit that open requests need. */
const BLANK_PAUSE_MS = 2000;

export function slackChannel(settings: SlackSettings): Channel {
  let limitedUntil = 0;
  let blankedAt = 0;
  const limited = (): Refusal =>
    new Refusal('limited', 'RATE_LIMITED', 'Slack has asked for a pause.', (limitedUntil - Date.now()) / 1000);

  async function unlessLimited(signal: AbortSignal, work: (slack: WebClient) => Promise<void>): Promise<void> {
    if (Date.now() < limitedUntil) throw limited();
    try {
      await work(botClient(settings, signal));
    } catch (error) {
      if (!(error instanceof WebAPIRateLimitedError)) throw error;
      limitedUntil = Date.now() + error.retryAfter * 1000;
      throw limited();
    }
  }

  return {
    url: `slack:${settings.channel}`,
    events: [...CALLS_FOR_A_PERSON, 'approval.changed', 'approval.settled', 'handoff.released', 'effect.resolved'],
    send: (runtime, { id, event: { type, data } }, signal) =>
      unlessLimited(signal, async (slack) => {
        const posted = CALLS_FOR_A_PERSON.includes(type)
          ? await postOnce(runtime, slack, settings.channel, id, data)
          : [];
        await refreshMessages(runtime, slack, data, new Map(posted));
      }),
    async retractErased(runtime, signal) {
      const { db } = runtime;
      if (Date.now() < Math.max(limitedUntil, blankedAt + BLANK_PAUSE_MS)) return;
      blankedAt = Date.now();
      const message = await db.slackMessage.findFirst({ where: { runId: null }, select: { channel: true, ts: true } });
      if (!message) return;
      await unlessLimited(signal, async (slack) => {
        await slack.chat.update({ ...message, ...erasedContent(ownWords(runtime)) }).catch(ignoring(OUT_OF_REACH));
      });
      await db.slackMessage.deleteMany({ where: message });
    },
  };
}

function ignoring(errors: string[]): (error: unknown) => void {
  return (error) => {
    if (!(error instanceof WebAPIPlatformError && errors.includes(error.data.error))) throw error;
  };
}

type StoredSubject = Subject & { runId: string };

/** Returns what it posted, by the message's `ts`. What was settled before its turn came is not posted at all. */
async function postOnce(
  runtime: Runtime,
  slack: WebClient,
  to: string,
  deliveryId: string,
  subject: StoredSubject,
): Promise<[string, SlackContent][]> {
  const { db } = runtime;
  const { runId } = subject;
  const notice = await readNotice(runtime, subject);
  if (!notice.isOpen || (await db.slackMessage.count({ where: { runId, deliveryId } })) > 0) return [];
  const content = contentOf(notice, ownWords(runtime));
  const { channel = to, ts } = await slack.chat.postMessage({
    channel: to,
    ...content,
    unfurl_links: false,
    unfurl_media: false,
  });
  if (!ts) throw new Error('Slack did not say which message it posted.');
  await db.slackMessage.createMany({
    data: { channel, ts, runId, subjectId: idOf(subject), deliveryId },
    skipDuplicates: true,
  });
  return [[ts, content]];
}

/**
 * Makes each message about the subject show its present state. Several processes may do this at once, and their writes may
 * land in any order. Each reads the state again after it has written, so whichever writes last leaves the truth.
 */
export async function refreshMessages(
  runtime: Runtime,
  slack: WebClient,
  subject: StoredSubject,
  written = new Map<string, SlackContent>(),
): Promise<void> {
  const { db } = runtime;
  for (;;) {
    const messages = await db.slackMessage.findMany({ where: { runId: subject.runId, subjectId: idOf(subject) } });
    const content = contentOf(await readNotice(runtime, subject), ownWords(runtime));
    const stale = messages.filter(({ ts }) => !isDeepStrictEqual(written.get(ts), content));
    if (stale.length === 0) return;
    for (const { channel, ts } of stale) {
      await slack.chat.update({ channel, ts, ...content }).catch(ignoring(MESSAGE_GONE));
      written.set(ts, content);
    }
  }
}
