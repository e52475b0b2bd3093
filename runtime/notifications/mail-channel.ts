import { createTransport } from 'nodemailer';
import type { Channel } from './channels.ts';
import { ownWords } from './language.ts';
import { CALLS_FOR_A_PERSON, cutTo, readNotice } from './notice.ts';

/** Arguments may be far larger than a mail server accepts. */
const MAX_LINE = 4000;
const MAX_BODY = 40_000;

/** Mail is plain text, and its link leads to a page that needs a sign-in: a scanner that opens it decides nothing. */
export function mailChannel(server: { url: string; from: string }, to: string): Channel {
  const transport = createTransport({ url: server.url }, { from: server.from });
  return {
    url: `mailto:${to}`,
    events: CALLS_FOR_A_PERSON,
    async send(runtime, { id, event }, signal) {
      const { heading, url, lines, progress, isOpen } = await readNotice(runtime, event.data);
      if (!isOpen) return;
      const details = cutTo(MAX_BODY, lines.map((line) => cutTo(MAX_LINE, line)).join('\n'));
      await transport.sendMail({
        to,
        subject: heading,
        // Our link comes before any that a customer wrote.
        text: [`${ownWords(runtime)('Open in Holdpoint')}\n${url}`, progress.join('\n'), details]
          .filter(Boolean)
          .join('\n\n'),
        // The same for each attempt, so that a mailbox can drop a repeat.
        messageId: `<${id}@holdpoint>`,
        headers: { 'Auto-Submitted': 'auto-generated' },
        signal,
      });
    },
  };
}
