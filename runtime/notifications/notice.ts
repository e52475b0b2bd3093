/** What staff are told of an approval, a handoff or an unknown outcome, as it stands now. Slack and e-mail both show this. */
import { code } from 'currency-codes';
import type { Money } from '../../sdk/money.ts';
import { readApproval, type ApprovalView } from '../approvals/view.ts';
import { readCall } from '../calls/view.ts';
import { OPERATOR_TENANT } from '../guards/admit.ts';
import { readConversation } from '../handoffs/conversation.ts';
import { readHandoff } from '../handoffs/view.ts';
import type { Runtime } from '../runtime.ts';
import type { WebhookEvent, WebhookEventType } from '../webhooks/events.ts';
import { agentWords, ownWords, type Say } from './language.ts';

/** The events after which a person has something to do. */
export const CALLS_FOR_A_PERSON: readonly WebhookEventType[] = [
  'approval.requested',
  'approval.overdue',
  'handoff.opened',
  'effect.unknown',
];

export type Subject = Pick<WebhookEvent['data'], 'approvalId' | 'handoffId' | 'callId'>;

export interface Notice {
  /** It holds nothing that a customer or a model wrote. */
  heading: string;
  /** Each is one line that begins with a label of ours, so that a customer's words cannot pass for another line. */
  lines: string[];
  /** Who has decided what, and what is still needed. */
  progress: string[];
  isOpen: boolean;
  /** Of the dashboard's page for it. */
  url: string | undefined;
  /** Present while it is an approval that can be decided. */
  request?: Pick<ApprovalView, 'id' | 'revision' | 'laterMessages'> | undefined;
}

/** Several comments must leave room for what is still needed. */
const MAX_COMMENT = 300;
const STAFF = { tenant: OPERATOR_TENANT, name: '', role: 'viewer' };

/** An approval's events name its call too. */
export function idOf({ approvalId, handoffId, callId }: Subject): string {
  return approvalId ?? handoffId ?? callId ?? '';
}

export async function readNotice(runtime: Runtime, subject: Subject): Promise<Notice> {
  const id = idOf(subject);
  if (subject.approvalId) return approvalNotice(runtime, id);
  return subject.handoffId ? handoffNotice(runtime, id) : outcomeNotice(runtime, id);
}

async function approvalNotice(runtime: Runtime, id: string): Promise<Notice> {
  const approval = await readApproval(runtime, STAFF, id);
  const { status, revision, laterMessages, overdue, summary, groups, expiresAt } = approval;
  const [say, theirs] = [ownWords(runtime), agentWords(runtime, approval.agent)];
  const isOpen = status === 'pending';
  const pending = overdue
    ? { reminded: 'Reminder, approval needed', escalated: 'Escalated, approval needed' }[overdue]
    : 'Approval needed';
  const state = { pending, approved: 'Approved', rejected: 'Rejected', expired: 'Expired', withdrawn: 'Withdrawn' };
  const deciders = `${approval.roles.join(' or ')}${groups.length > 0 ? `, in ${groups.join(say(' or '))}` : ''}`;
  return {
    heading: headingOf(say, state[status], theirs(approval.tool), approval.money),
    lines: linesOf(say, [
      ['Warning', approval.isFork ? say('This run is a fork. The original may have done this already.') : null],
      ['Warning', approval.isRestored ? say('This run came from a backup, and may have done this already.') : null],
      ...(await laterWords(runtime, approval)).map((words): Line => ['Warning, the customer wrote since', words]),
      ['Note', approval.undoes && say('This takes back an earlier effect.')],
      ['Request', summary && theirs(summary)],
      ['Customer', approval.userId],
      ...Object.entries(approval.facts).map(([label, value]): Line => [
        `- ${theirs(label)}`,
        typeof value === 'string' ? theirs(value) : value,
      ]),
      [revision > 1 ? `Arguments, as edited (revision ${revision})` : 'Arguments', JSON.stringify(approval.args)],
    ]),
    progress: linesOf(say, [
      ...approval.decisions
        .filter((each) => each.revision === revision)
        .flatMap(({ decision, by, comment }): Line[] => [
          [decision === 'approve' ? 'Approved by' : 'Rejected by', by],
          ['Comment', comment ? cutTo(MAX_COMMENT, comment) : null],
        ]),
      ['Signatures', isOpen ? [approval.signed, approval.required].join(say(' of ')) : null],
      ['Who may decide', isOpen ? say(deciders) : null],
      ['Expires', isOpen && expiresAt ? timeOf(runtime, expiresAt) : null],
    ]),
    isOpen,
    url: pageOf(runtime, isOpen ? 'pending' : 'history', id),
    request: isOpen ? { id, revision, laterMessages } : undefined,
  };
}

/** All of them, since any one may take the request back. */
async function laterWords(runtime: Runtime, { runId, laterMessages }: ApprovalView): Promise<string[]> {
  if (laterMessages === 0) return [];
  const { messages } = await readConversation(runtime, STAFF, runId);
  return messages.flatMap(({ role, content }) => (role === 'user' ? [content] : [])).slice(-laterMessages);
}

async function handoffNotice(runtime: Runtime, id: string): Promise<Notice> {
  const { status, agent, userId, reason, summary } = await readHandoff(runtime, STAFF, id);
  const [say, theirs] = [ownWords(runtime), agentWords(runtime, agent)];
  const isOpen = status === 'open';
  return {
    heading: headingOf(say, isOpen ? 'Handed to staff' : 'Handoff released', agent, null),
    lines: linesOf(say, [
      ['Customer', userId],
      ['Reason', theirs(reason)],
      ['Summary', theirs(summary)],
    ]),
    progress: [],
    isOpen,
    url: pageOf(runtime, 'handoffs', id),
  };
}

async function outcomeNotice(runtime: Runtime, id: string): Promise<Notice> {
  const { status, name, money, args, runId } = await readCall(runtime, STAFF, id);
  const { agent } = await runtime.db.run.findUniqueOrThrow({ where: { id: runId }, select: { agent: true } });
  const [say, theirs] = [ownWords(runtime), agentWords(runtime, agent)];
  const isOpen = status === 'unknown';
  const settled = status === 'succeeded' ? 'It happened.' : 'It had not happened.';
  const open = 'It may or may not have happened. Look in the other system, then record what you find in Holdpoint.';
  return {
    heading: headingOf(say, isOpen ? 'Outcome unknown' : 'Outcome recorded', theirs(name), money),
    lines: linesOf(say, [
      ['Reference', id],
      ['Arguments', JSON.stringify(args)],
    ]),
    progress: [say(isOpen ? open : settled)],
    isOpen,
    url: pageOf(runtime, 'outcomes', id),
  };
}

type Line = [label: string, value: string | number | boolean | null];

/** What would start a line of its own, or turn the order of what follows. */
const LAYOUT_CHARACTERS = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu;

function linesOf(say: Say, lines: Line[]): string[] {
  return lines.flatMap(([label, value]) =>
    value === null ? [] : [say(label), value].join(say(': ')).replaceAll(LAYOUT_CHARACTERS, ' '),
  );
}

function headingOf(say: Say, state: string, name: string, money: Money | null): string {
  const heading = [say(state), name].join(say(': '));
  if (!money) return heading;
  // Points and tokens have no ISO code, and so no decimals.
  const digits = code(money.currency)?.digits ?? 0;
  const sum = (money.amount / 10 ** digits).toLocaleString('en', { minimumFractionDigits: digits });
  return [heading, `${sum} ${money.currency}`].join(say(', '));
}

function timeOf({ noticeLanguage = 'en' }: Runtime, at: string): string {
  return new Date(at).toLocaleString(noticeLanguage, { dateStyle: 'medium', timeStyle: 'long', timeZone: 'UTC' });
}

function pageOf({ publicUrl }: Runtime, tab: string, id: string): string | undefined {
  return publicUrl && `${publicUrl}/approvals/${tab}?id=${id}`;
}

/** The text, or as much of it as fits with a mark that it was cut. */
export function cutTo(limit: number, text: string): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}
