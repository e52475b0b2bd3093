/** What staff are told of an approval, a handoff or an unknown outcome, as it stands now. Slack and e-mail both show this. */
import { code } from 'currency-codes';
import type { Money } from '../../sdk/money.ts';
import { readApproval, type ApprovalView } from '../approvals/view.ts';
import { readCall } from '../calls/view.ts';
import { OPERATOR_TENANT } from '../guards/admit.ts';
import { readHandoff } from '../handoffs/view.ts';
import type { Runtime } from '../runtime.ts';
import type { WebhookEvent, WebhookEventType } from '../webhooks/events.ts';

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
  request?: { id: string; revision: number } | undefined;
}

const STAFF = { tenant: OPERATOR_TENANT, name: '', role: 'viewer' };

/** An approval's events name its call too. */
export function idOf({ approvalId, handoffId, callId }: Subject): string {
  return approvalId ?? handoffId ?? callId ?? '';
}

export async function readNotice(runtime: Runtime, subject: Subject): Promise<Notice> {
  const id = idOf(subject);
  if (subject.approvalId) return approvalNotice(runtime, await readApproval(runtime, STAFF, id));
  return subject.handoffId ? handoffNotice(runtime, id) : outcomeNotice(runtime, id);
}

function approvalNotice(runtime: Runtime, approval: ApprovalView): Notice {
  const { id, status, revision, overdue, groups, expiresAt } = approval;
  const isOpen = status === 'pending';
  const pending = overdue
    ? { reminded: 'Reminder, approval needed', escalated: 'Escalated, approval needed' }[overdue]
    : 'Approval needed';
  const state = { pending, approved: 'Approved', rejected: 'Rejected', expired: 'Expired', withdrawn: 'Withdrawn' };
  const deciders = `${approval.roles.join(' or ')}${groups.length > 0 ? `, in ${groups.join(' or ')}` : ''}`;
  return {
    heading: `${state[status]}: ${titleOf(approval.tool, approval.money)}`,
    lines: linesOf([
      ['Warning', approval.isFork ? 'This run is a fork. The original may have done this already.' : null],
      ['Warning', approval.isRestored ? 'This run came from a backup, and may have done this already.' : null],
      ['Note', approval.undoes && 'This takes back an earlier effect.'],
      ['Request', approval.summary],
      ['Customer', approval.userId],
      ...Object.entries(approval.facts).map(([label, value]): Line => [`- ${label}`, value]),
      [revision > 1 ? `Arguments, as edited (revision ${revision})` : 'Arguments', JSON.stringify(approval.args)],
    ]),
    progress: linesOf([
      ...approval.decisions
        .filter((each) => each.revision === revision)
        .map(({ decision, by }): Line => [decision === 'approve' ? 'Approved by' : 'Rejected by', by]),
      ['Signatures', isOpen ? `${approval.signed} of ${approval.required}` : null],
      ['Who may decide', isOpen ? deciders : null],
      ['Expires', isOpen && expiresAt ? new Date(expiresAt).toUTCString() : null],
    ]),
    isOpen,
    url: pageOf(runtime, isOpen ? 'pending' : 'history', id),
    request: isOpen ? { id, revision } : undefined,
  };
}

async function handoffNotice(runtime: Runtime, id: string): Promise<Notice> {
  const { status, agent, userId, reason, summary } = await readHandoff(runtime, STAFF, id);
  const isOpen = status === 'open';
  return {
    heading: `${isOpen ? 'Handed to staff' : 'Handoff released'}: ${agent}`,
    lines: linesOf([
      ['Customer', userId],
      ['Reason', reason],
      ['Summary', summary],
    ]),
    progress: [],
    isOpen,
    url: pageOf(runtime, 'handoffs', id),
  };
}

async function outcomeNotice(runtime: Runtime, id: string): Promise<Notice> {
  const { status, name, money, args } = await readCall(runtime, STAFF, id);
  const isOpen = status === 'unknown';
  return {
    heading: `${isOpen ? 'Outcome unknown' : 'Outcome recorded'}: ${titleOf(name, money)}`,
    lines: linesOf([
      ['Reference', id],
      ['Arguments', JSON.stringify(args)],
    ]),
    progress: isOpen
      ? ['It may or may not have happened. Look in the other system, then record what you find in Holdpoint.']
      : [status === 'succeeded' ? 'It happened.' : 'It had not happened.'],
    isOpen,
    url: pageOf(runtime, 'outcomes', id),
  };
}

type Line = [label: string, value: string | number | boolean | null];

/** What would start a line of its own, or turn the order of what follows. */
const LAYOUT_CHARACTERS = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu;

function linesOf(lines: Line[]): string[] {
  return lines.flatMap(([label, value]) =>
    value === null ? [] : `${label}: ${value}`.replaceAll(LAYOUT_CHARACTERS, ' '),
  );
}

function titleOf(tool: string, money: Money | null): string {
  if (!money) return tool;
  // Points and tokens have no ISO code, and so no decimals.
  const digits = code(money.currency)?.digits ?? 0;
  const sum = (money.amount / 10 ** digits).toLocaleString('en', { minimumFractionDigits: digits });
  return `${tool}, ${sum} ${money.currency}`;
}

function pageOf({ publicUrl }: Runtime, tab: string, id: string): string | undefined {
  return publicUrl && `${publicUrl}/approvals/${tab}?id=${id}`;
}

/** The text, or as much of it as fits with a mark that it was cut. */
export function cutTo(limit: number, text: string): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}
