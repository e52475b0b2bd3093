/** How a notice looks in Slack. All of it is `plain_text`, in which a mention or a link that a customer wrote is not live. */
import type { Button, KnownBlock, PlainTextElement } from '@slack/web-api';
import { cutTo, type Notice } from '../notice.ts';

/** Slack refuses the whole message if one text is longer. */
const MAX = { header: 150, section: 3000, confirmation: 300 };

export interface SlackContent {
  /** For notifications. Slack reads it as `mrkdwn`. */
  text: string;
  blocks: KnownBlock[];
}

export function plain(text: string, limit = MAX.section): PlainTextElement {
  return { type: 'plain_text', text: cutTo(limit, text), emoji: false };
}

export function contentOf({ heading, lines, progress, url, request }: Notice): SlackContent {
  const details = lines.join('\n');
  // Nobody signs what they could not read.
  const isWhole = details.length <= MAX.section;
  const notes = request && !isWhole ? ['This is too long for Slack. Read and approve it in Holdpoint.'] : [];
  const buttons: Button[] = [];
  if (request) {
    const value = `${request.id} ${request.revision}`;
    if (isWhole) buttons.push(decisionButton('Approve', 'primary', value, heading));
    buttons.push(decisionButton('Reject', 'danger', value, heading));
  }
  if (url) buttons.push({ type: 'button', action_id: 'open', text: plain('Open in Holdpoint'), url });
  const sections = [details, [...notes, ...progress].join('\n')].filter(Boolean);
  return {
    text: heading.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    blocks: [
      { type: 'header', text: plain(heading, MAX.header) },
      ...sections.map((text) => ({ type: 'section', text: plain(text) }) as const),
      ...(buttons.length > 0 ? [{ type: 'actions', elements: buttons } as const] : []),
    ],
  };
}

/** A channel scrolls as messages arrive, so a click is confirmed, with the sum. */
function decisionButton(verb: string, style: 'primary' | 'danger', value: string, heading: string): Button {
  return {
    type: 'button',
    action_id: verb.toLowerCase(),
    text: plain(verb),
    style,
    value,
    confirm: {
      title: plain(`${verb} this request?`),
      text: plain(heading, MAX.confirmation),
      confirm: plain(verb),
      deny: plain('Go back'),
      style,
    },
  };
}
