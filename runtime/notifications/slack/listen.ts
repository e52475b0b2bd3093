/** Hears clicks over Socket Mode, so that Slack needs no way in to Holdpoint. */
import { setTimeout as delay } from 'node:timers/promises';
import { SocketModeClient } from '@slack/socket-mode';
import pTimeout from 'p-timeout';
import { messageOf } from '../../../graph/errors.ts';
import type { Runtime } from '../../runtime.ts';
import { botClient, clientOptions, SILENT, type SlackSettings } from './api.ts';
import { answerClick } from './clicks.ts';

const CONNECT_MS = 20_000;
const CLOSE_MS = 2000;
const PAUSE_MS = { first: 250, longest: 60_000 };

interface Envelope {
  envelope_id: string;
  body: unknown;
  ack: () => Promise<void>;
}

/** Returns at once: a Slack that is down, or a wrong token, must not stop approvals in the dashboard. */
export function listenToSlack(runtime: Runtime, settings: SlackSettings): { close(): Promise<void> } {
  const { log } = runtime;
  const [listening, answering] = [new AbortController(), new AbortController()];
  const { signal } = listening;
  const slack = botClient(settings, answering.signal);
  const underWay = new Set<Promise<unknown>>();
  let socket: SocketModeClient | undefined;

  function onClick({ envelope_id: id, body, ack }: Envelope): void {
    // Slack wants its acknowledgement within 3 s, which a decision may not leave time for.
    const work = Promise.all([ack().catch(() => {}), answerClick(runtime, slack, id, body)])
      .catch((error: unknown) => log.warn({ reason: messageOf(error) }, 'Could not answer a click in Slack.'))
      .finally(() => underWay.delete(work));
    underWay.add(work);
  }

  /** The client's own reconnection gives up when the network is away, by a rejection that nothing can catch. */
  async function stayConnected(): Promise<void> {
    for (let failures = 0; !signal.aborted;) {
      const options = { appToken: settings.appToken, logger: SILENT, clientOptions: clientOptions(settings, signal) };
      const client = (socket = new SocketModeClient({ ...options, autoReconnectEnabled: false }));
      const closed = new Promise((resolve) => client.on('interactive', onClick).once('disconnected', resolve));
      try {
        await pTimeout(client.start(), { milliseconds: CONNECT_MS, signal });
        if (failures > 0) log.info('Connected to Slack again.');
        failures = 0;
        await closed;
      } catch (error) {
        const reason = error === undefined ? 'Slack closed the connection.' : messageOf(error);
        if (failures++ === 0 && !signal.aborted)
          log.warn({ reason }, 'Cannot connect to Slack, so its buttons do not work. It will be tried again.');
        void client.disconnect();
      }
      await delay(Math.min(PAUSE_MS.first * 2 ** failures, PAUSE_MS.longest), undefined, { signal }).catch(() => {});
    }
  }

  void stayConnected();
  return {
    async close() {
      listening.abort();
      await pTimeout(Promise.all([socket?.disconnect(), ...underWay]), { milliseconds: CLOSE_MS, message: false });
      answering.abort();
      await Promise.all(underWay);
    },
  };
}
