/** How a notice looks in Slack. All of it is `plain_text`, in which a mention or a link that a customer wrote is not live. */
import type { Button, InputBlock, KnownBlock, PlainTextElement } from '@slack/web-api';
import type { Say } from '../language.ts';
import { cutTo, type Notice } from '../notice.ts';

/** Slack refuses the whole message if one text is longer. */
const MAX = { header: 150, section: 3000, confirmation: 300 };

/** The id of the field beside the buttons, and of its block. Slack keeps what is typed through an update while it stays the same. */
export const COMMENT = 'comment';

export interface SlackContent {
  /** For notifications. Slack reads it as `mrkdwn`. */
  text: string;
  blocks: KnownBlock[];
}

export function plain(text: string, limit = MAX.section): PlainTextElement {
  return { type: 'plain_text', text: cutTo(limit, text), emoji: false };
}

export function contentOf({ heading, lines, progress, url, request }: Notice, say: Say): SlackContent {
  const details = lines.join('\n');
  // Nobody signs what they could not read.
  const isWhole = details.length <= MAX.section;
  const notes = request && !isWhole ? [say('This is too long for Slack. Read and approve it in Holdpoint.')] : [];
  const buttons: Button[] = [];
  if (request) {
    const value = `${request.id} ${request.revision} ${request.laterMessages}`;
    if (isWhole) buttons.push(decisionButton('Approve', 'primary', value, heading, say));
    buttons.push(decisionButton('Reject', 'danger', value, heading, say));
  }
  if (url) buttons.push({ type: 'button', action_id: 'open', text: plain(say('Open in Holdpoint')), url });
  const sections = [details, [...notes, ...progress].join('\n')].filter(Boolean);
  return {
    text: heading.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    blocks: [
      { type: 'header', text: plain(heading, MAX.header) },
      ...sections.map((text) => ({ type: 'section', text: plain(text) }) as const),
      ...(request ? [commentField(say)] : []),
      ...(buttons.length > 0 ? [{ type: 'actions', elements: buttons } as const] : []),
    ],
  };
}

export function erasedContent(say: Say): SlackContent {
  const text = say('This has been erased from Holdpoint.');
  return { text, blocks: [{ type: 'section', text: plain(text) }] };
}

/** What a person has typed here is theirs alone, and comes with their click. */
function commentField(say: Say): InputBlock {
  return {
    type: 'input',
    block_id: COMMENT,
    optional: true,
    label: plain(say('Reason or comment')),
    hint: plain(say('If you reject, say why. The customer may be told.')),
    element: { type: 'plain_text_input', action_id: COMMENT, max_length: MAX.section },
  };
}

/** A channel scrolls as messages arrive, so a click is confirmed, with the sum. */
function decisionButton(verb: string, style: 'primary' | 'danger', value: string, heading: string, say: Say): Button {
  return {
    type: 'button',
    action_id: verb.toLowerCase(),
    text: plain(say(verb)),
    style,
    value,
    confirm: {
      title: plain(say(`${verb} this request?`)),
      text: plain(heading, MAX.confirmation),
      confirm: plain(say(verb)),
      deny: plain(say('Go back')),
      style,
    },
  };
}
