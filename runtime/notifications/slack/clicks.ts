/** A click on Approve or Reject is a decision like any other, by the person whose address Slack has confirmed. */
import type { WebClient } from '@slack/web-api';
import { z } from 'zod';
import type { Person } from '../../../engine/calls/eligibility.ts';
import { messageOf } from '../../../graph/errors.ts';
import { findByEmail } from '../../access/find-by-email.ts';
import { found } from '../../access/ownership.ts';
import { decideApproval } from '../../approvals/decide-approval.ts';
import { objectionTo } from '../../approvals/save-decision.ts';
import { OPERATOR_TENANT } from '../../guards/admit.ts';
import { answerOnce } from '../../requests/receipts.ts';
import { Refusal } from '../../requests/refusal.ts';
import type { Runtime } from '../../runtime.ts';
import { ownWords } from '../language.ts';
import { COMMENT, plain } from './blocks.ts';
import { refreshMessages } from './messages.ts';

const count = z.string().regex(/^\d+$/).transform(Number);

const actionSchema = z.object({
  action_id: z.enum(['approve', 'reject']),
  action_ts: z.string().optional(),
  value: z
    .string()
    .transform((value) => value.split(' '))
    .pipe(z.tuple([z.guid(), count, count])),
});

const clickSchema = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  message: z.object({ ts: z.string() }).optional(),
  actions: z.tuple([actionSchema]),
  state: z
    .object({ values: z.record(z.string(), z.record(z.string(), z.object({ value: z.string().trim().nullish() }))) })
    .optional(),
});

type Click = z.infer<typeof clickSchema>;

const IN_DOUBT = 'Holdpoint could not finish that, and may or may not have recorded it. Open the request to see.';

/** Tells only the clicker why a click was refused. One that counts changes the message, through its delivery. */
export async function answerClick(
  runtime: Runtime,
  slack: WebClient,
  envelopeId: string,
  payload: unknown,
): Promise<void> {
  // Slack also reports clicks on a link.
  const click = clickSchema.safeParse(payload).data;
  if (!click) return;
  const { channel, user, message, actions } = click;
  const [approvalId] = actions[0].value;
  const { db, log } = runtime;
  let runId: string | undefined;
  try {
    const approval = found(
      await db.approval.findFirst({ where: { id: approvalId, tenant: OPERATOR_TENANT } }),
      'approval',
    );
    runId = approval.runId;
    // If the answer to a post was lost, this is the first that we learn of the message.
    const data = message && { channel: channel.id, ts: message.ts, runId, subjectId: approvalId };
    if (data) await db.slackMessage.createMany({ data, skipDuplicates: true });
    const standings = await standingsOf(runtime, slack, user.id);
    const isApproval = actions[0].action_id === 'approve';
    const person = standings.find((each) => !objectionTo(each, approval, isApproval)) ?? standings[0];
    await decideOnce(runtime, person, click, envelopeId);
  } catch (error) {
    if (!(error instanceof Refusal)) log.error({ approvalId, reason: messageOf(error) }, 'A click in Slack failed.');
    const say = ownWords(runtime);
    const blocks = [{ type: 'section', text: plain(say(error instanceof Refusal ? wordsFor(error) : IN_DOUBT)) }];
    await slack.chat.postEphemeral({ channel: channel.id, user: user.id, text: say('About your click'), blocks });
    // They may have been looking at an old state.
    if (runId && error instanceof Refusal && error.kind === 'conflict')
      await refreshMessages(runtime, slack, { approvalId, runId });
  }
}

/** Slack may send a click again, and that must not put back a signature which the person has since taken back. */
async function decideOnce(
  runtime: Runtime,
  person: Person,
  { user, actions, state }: Click,
  envelopeId: string,
): Promise<void> {
  const [{ action_id: decision, action_ts: key = envelopeId, value }] = actions;
  const [approvalId, revision, laterMessages] = value;
  const comment = state?.values[COMMENT]?.[COMMENT]?.value || undefined;
  const tenant = OPERATOR_TENANT;
  const scope = ['slack', user.id, approvalId, String(revision), decision];
  await answerOnce(runtime, { tenant, scope, key, credential: undefined, body: null }, async (through) => {
    await decideApproval(through, { ...person, tenant, via: 'slack' }, approvalId, {
      decision,
      revision,
      laterMessages,
      comment,
    });
    return null;
  });
}

async function standingsOf(runtime: Runtime, slack: WebClient, userId: string): Promise<[Person, ...Person[]]> {
  const [{ user = {} }, home] = await Promise.all([slack.users.info({ user: userId }), slack.auth.test()]);
  // In a shared channel, another company's admin says what their members' addresses are.
  const isOurs =
    (user.team_id ?? home.team_id) === home.team_id ||
    (home.enterprise_id !== undefined && user.enterprise_user?.enterprise_id === home.enterprise_id);
  if (!isOurs || user.is_stranger || user.is_bot || user.deleted)
    throw unknown('Only members of this workspace can decide here.');
  const email = user.is_email_confirmed === false ? undefined : user.profile?.email;
  if (!email)
    throw unknown('Slack gives no confirmed e-mail address for you. The app needs the scope users:read.email.');
  const [first, ...others] = await findByEmail(runtime, email);
  if (first) return [first, ...others];
  const advice = runtime.identityProvider
    ? 'Sign in to Holdpoint, then click again.'
    : 'Ask an admin for a key with that name.';
  throw unknown(`Holdpoint knows no approver ${email}. ${advice}`);
}

function unknown(message: string): Refusal {
  return new Refusal('forbidden', 'UNKNOWN_PERSON', message);
}

function wordsFor({ code, message }: Refusal): string {
  if (code === 'ALREADY_RECEIVED') return IN_DOUBT;
  const inSlack: Record<string, string> = {
    NOT_FOUND: 'This request no longer exists.',
    STALE_REVISION: 'Someone has edited this request. Read it again before you decide.',
    SIGN_IN_REQUIRED:
      'It matters who decides this call. Sign in to Holdpoint with your company account, then click again.',
  };
  return `That click did not count. ${inSlack[code] ?? message}`;
}
