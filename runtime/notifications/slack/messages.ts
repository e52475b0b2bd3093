/** Posts messages to Slack, and keeps them in step with what they tell of. */
import { isDeepStrictEqual } from 'node:util';
import { WebAPIPlatformError, WebAPIRateLimitedError, type WebClient } from '@slack/web-api';
import { Refusal } from '../../requests/refusal.ts';
import type { Runtime } from '../../runtime.ts';
import type { Channel } from '../channels.ts';
import { ownWords } from '../language.ts';
import { CALLS_FOR_A_PERSON, idOf, readNotice, type Subject } from '../notice.ts';
import { botClient, type SlackSettings } from './api.ts';
import { contentOf, type SlackContent } from './blocks.ts';

/** The errors of `chat.update` after which that message can never be changed. */
const MESSAGE_GONE = new Set(['message_not_found', 'cant_update_message', 'edit_window_closed']);

export function slackChannel(settings: SlackSettings): Channel {
  let limitedUntil = 0;
  const limited = (): Refusal =>
    new Refusal('limited', 'RATE_LIMITED', 'Slack has asked for a pause.', (limitedUntil - Date.now()) / 1000);
  return {
    url: `slack:${settings.channel}`,
    events: [...CALLS_FOR_A_PERSON, 'approval.changed', 'approval.settled', 'handoff.released', 'effect.resolved'],
    async send(runtime, { id, event: { type, data } }, signal) {
      if (Date.now() < limitedUntil) throw limited();
      const slack = botClient(settings, signal);
      try {
        const posted = CALLS_FOR_A_PERSON.includes(type)
          ? await postOnce(runtime, slack, settings.channel, id, data)
          : [];
        await refreshMessages(runtime, slack, data, new Map(posted));
      } catch (error) {
        if (!(error instanceof WebAPIRateLimitedError)) throw error;
        limitedUntil = Date.now() + error.retryAfter * 1000;
        throw limited();
      }
    },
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
      await slack.chat.update({ channel, ts, ...content }).catch((error: unknown) => {
        if (!(error instanceof WebAPIPlatformError && MESSAGE_GONE.has(error.data.error))) throw error;
      });
      written.set(ts, content);
    }
  }
}
