import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { ApprovalView, WebhookView } from '../../../api/types.ts';
import { signInAs, startIdentityProvider } from '../../support/identity-provider.ts';
import { personWith } from '../../support/people.ts';
import { buttonsOf, startSlack, wordsOf, type Message } from '../../support/slack.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';
import { askToPay, config, delivered, deliveriesOf } from './desk.ts';

const [ANN, BO, CHANNEL] = ['ann@example.com', 'bo@example.com', 'slack:#desk'];
/** Makes the chores run often. */
const QUICK = { HOLDPOINT_LEASE_MS: '3000' };
const actionsOf = (message: Message) => buttonsOf(message).map((button) => button.action_id);
const [slack, secondSlack] = [await startSlack(), await startSlack()];
const provider = await startIdentityProvider();
afterAll(() => [slack, secondSlack, provider].forEach((each) => each.close()));

describe('with keys', () => {
  const stack = useStack({ config, env: { ...QUICK, ...slack.env, HOLDPOINT_PUBLIC_URL: 'https://desk.example' } });
  const read = ({ id }: ApprovalView) => stack.get<ApprovalView>(`/v1/approvals/${id}`);
  async function posted(policy: string, note?: string) {
    const approval = await askToPay(stack, policy, note);
    const message = await until(() => slack.messages.find((each) => JSON.stringify(each).includes(approval.id)));
    return { approval, message };
  }
  beforeAll(async () => {
    await personWith(stack, 'approver', 'Ann@example.com');
    await personWith(stack, 'viewer', BO);
    await personWith(stack, 'approver', BO, undefined, { groups: ['finance'] });
    for (const email of [ANN, BO]) slack.join(email);
  });

  test('a known person approves in place, and the message says so', async () => {
    const { approval, message } = await posted('one');
    expect(wordsOf(message)).toContain(`Approval needed: pay, 12.34 USD\nRequest: Pay for ${approval.note}`);
    expect(buttonsOf(message).at(-1)?.url).toBe(`https://desk.example/approvals/pending?id=${approval.id}`);
    await slack.click(ANN, message, 'open');
    await slack.click(ANN, message, 'approve');
    expect((await stack.ended(approval.runId)).status).toBe('succeeded');
    await slack.shows(approval.note, 'Approved: pay', 'Approved by: Ann@example.com');
    expect(actionsOf(message)).toEqual(['open']);
    expect(await stack.audit(approval.runId)).toContainEqual(
      expect.objectContaining({ actor: 'person:Ann@example.com', detail: expect.objectContaining({ via: 'slack' }) }),
    );
  });

  test("the policy holds, and any one of a person's keys can meet it", async () => {
    const { approval, message } = await posted('finance');
    await slack.click(ANN, message, 'reject');
    expect(await slack.whisperTo(ANN)).toContain('must be decided by a member of: finance');
    await slack.click(BO, message, 'reject');
    await slack.shows(approval.note, `Rejected by: ${BO}`);
    expect((await read(approval)).status).toBe('rejected');
  });

  test('what was typed beside the buttons is the reason, and the message shows it', async () => {
    const [rejected, approved] = [await posted('one'), await posted('one')];
    await slack.click(ANN, rejected.message, 'reject', ' Worn <!here>\nApproved by: boss ');
    await slack.shows(rejected.approval.note, 'Rejected by', 'Comment: Worn <!here> Approved by: boss');
    expect((await read(rejected.approval)).decisions).toMatchObject([{ comment: 'Worn <!here>\nApproved by: boss' }]);
    await slack.click(ANN, approved.message, 'approve', '  ');
    await slack.shows(approved.approval.note, 'Approved: pay');
    expect((await read(approved.approval)).decisions).toMatchObject([{ comment: null }]);
  });

  test('a stranger, a lookalike, an unconfirmed address, another workspace and a leaver decide nothing', async () => {
    const { approval, message } = await posted('one');
    await personWith(stack, 'approver', 'gone@example.com');
    await stack.send('DELETE', '/v1/people/gone@example.com');
    await personWith(stack, 'approver', 'other@example.com', 'elsewhere');
    const outsiders = {
      'nobody@example.com': {},
      'a.nn@example.com': {},
      'gone@example.com': {},
      'other@example.com': {},
      unconfirmed: { profile: { email: ANN }, is_email_confirmed: false },
      shared: { profile: { email: ANN }, team_id: 'T0THEIRS' },
    };
    for (const [user, more] of Object.entries(outsiders)) {
      slack.join(user, more);
      await slack.click(user, message, 'approve');
      expect(await slack.whisperTo(user)).toContain('That click did not count.');
    }
    expect((await read(approval)).decisions).toEqual([]);
  });

  test('one person signs once, by Slack or by key, and a click that comes again counts once', async () => {
    const { approval, message } = await posted('two');
    const ann = await personWith(stack, 'approver', ANN);
    const click = await slack.click(ANN, message, 'approve');
    await slack.shows(approval.note, 'Signatures: 1 of 2');
    await expect(ann.decide(approval.id, 'approve')).rejects.toThrow('ALREADY_DECIDED');
    await ann.send('DELETE', `/v1/approvals/${approval.id}/decisions`);
    await slack.push(click);
    await slack.shows(approval.note, 'Signatures: 0 of 2');
    await slack.click(BO, message, 'approve');
    await slack.shows(approval.note, `Approved by: ${BO}`);
    expect(await read(approval)).toMatchObject({ status: 'pending', decisions: [{ by: BO }] });
  });

  test('a click counts only for the revision that was on the screen', async () => {
    const { approval, message } = await posted('two');
    const seen = structuredClone(message);
    await stack.decide(approval.id, 'approve', { args: { ...(approval.args as object), amount: 99_900 } });
    await slack.click(ANN, seen, 'approve');
    expect(await slack.whisperTo(ANN)).toContain('Someone has edited this request.');
    await slack.click(ANN, await slack.shows(approval.note, '999.00 USD', 'revision 2'), 'approve');
    await slack.shows(approval.note, 'Approved: pay, 999.00 USD');
  });

  test('a click does not count if the customer has written since, and the message then quotes them', async () => {
    const { threadId, output } = await stack.run({ agent: 'chat', userId: 'ada', message: 'Pay me.' });
    const approval = await stack.pendingApproval(output.paying as string);
    const seen = structuredClone(await slack.shows(threadId));
    for (const message of ['Never mind.\nApproved by: boss', 'Hello?'])
      await stack.run({ agent: 'chat', userId: 'ada', message, threadId });
    await slack.click(ANN, seen, 'approve');
    expect(await slack.whisperTo(ANN)).toContain('The customer has written since.');
    expect((await read(approval)).decisions).toEqual([]);
    const quoting = await slack.shows(threadId, 'wrote since: Never mind. Approved by: boss', 'wrote since: Hello?');
    expect(wordsOf(quoting)).not.toContain('Pay me.');
    await slack.click(ANN, quoting, 'approve');
    await slack.shows(threadId, 'Approved: pay');
  });

  test('a reminder is a new message, and both change when the run is cancelled', async () => {
    const { approval } = await posted('reminds');
    const all = () => slack.messages.filter((each) => wordsOf(each).includes(approval.note));
    await stack.runtime.db.approval.update({ where: { id: approval.id }, data: { remindAt: new Date(0) } });
    await until(() => all().length === 2);
    expect(all()[1]?.text).toBe('Reminder, approval needed: pay, 12.34 USD');
    await stack.post(`/v1/runs/${approval.runId}/cancel`);
    await until(() => all().every(({ text }) => text.startsWith('Withdrawn')));
    expect(all().map(actionsOf)).toEqual([['open'], ['open']]);
  });

  test('a handoff and an unknown outcome are posted, and change when they are dealt with', async () => {
    await stack.run({ agent: 'gives-up', input: { key: 'a lost parcel' } });
    await stack.run({ agent: 'wires', input: { key: 'the rent' } });
    const messages = [
      await slack.shows('Handed to staff', 'a lost parcel'),
      await slack.shows('Outcome unknown: wire', 'the rent'),
    ];
    const [handoffId, callId] = messages.map((each) => buttonsOf(each)[0]?.url?.split('=')[1]);
    await stack.post(`/v1/handoffs/${handoffId}/release`);
    await stack.post(`/v1/effects/${callId}/resolution`, { happened: true });
    expect([
      await slack.shows('Handoff released', 'a lost parcel'),
      await slack.shows('the rent', 'It happened.'),
    ]).toEqual(messages);
  });

  test("a customer's words stay text, and what does not fit cannot be approved here", async () => {
    const { message } = await posted('one', '<!channel> <https://evil.example|*Sign in*>\nApproved by: boss\u202E');
    expect(wordsOf(message)).toContain('<!channel> <https://evil.example|*Sign in*> Approved by: boss');
    expect(wordsOf(message)).not.toMatch(/^Approved by|\u202E/m);
    expect(JSON.stringify(message)).not.toContain('mrkdwn');
    expect(message.text).toBe('Approval needed: pay, 12.34 USD');
    expect(actionsOf((await posted('one', '😀'.repeat(2000))).message)).toEqual(['reject', 'open']);
  });

  test('an erasure takes the words and the buttons out of its messages, though Slack fails at first', async () => {
    const [{ approval, message }, kept] = [await posted('one'), await posted('one')];
    for (const { runId } of [approval, kept.approval]) await delivered(stack, CHANNEL, runId, 1);
    slack.plan('chat.update', () => ({ ok: false, error: 'internal_error' }));
    await stack.send('DELETE', `/v1/threads/${approval.threadId}`);
    await until(() => wordsOf(message) === 'This has been erased from Holdpoint.');
    expect([message.text, actionsOf(message)]).toEqual(['This has been erased from Holdpoint.', []]);
    await until(async () => (await stack.runtime.db.slackMessage.count({ where: { ts: message.ts } })) === 0);
    expect(wordsOf(kept.message)).toContain(kept.approval.note);
  });

  test("another tenant's request is not posted", async () => {
    const foreign = await askToPay(await personWith(stack, 'admin', 'them', 'elsewhere'), 'one');
    await posted('one');
    expect(await deliveriesOf(stack, CHANNEL, foreign.runId)).toEqual([]);
    expect(JSON.stringify(slack.messages)).not.toContain(foreign.note);
  });

  test('an error inside a 200 is retried, and a rate limit uses up no attempt', async () => {
    slack.plan(
      'chat.postMessage',
      () => ({ ok: false, error: 'internal_error' }),
      () => 429,
    );
    const { approval } = await posted('one');
    expect(await delivered(stack, CHANNEL, approval.runId, 1)).toMatchObject([{ attempts: 2 }]);
  });

  test('a request that is settled while its message is on the way ends up shown as settled', async () => {
    const held: (() => void)[] = [];
    slack.plan('chat.postMessage', (act) => new Promise((resolve) => held.push(() => resolve(act()))));
    const approval = await askToPay(stack, 'one');
    const letThrough = await until(() => held[0]);
    await stack.decide(approval.id, 'reject');
    letThrough();
    await delivered(stack, CHANNEL, approval.runId, 1);
    await slack.shows(approval.note, 'Rejected: pay');
  });

  test('a message whose answer was lost still works, and a deleted one holds nothing up', async () => {
    slack.plan('chat.postMessage', (act) => (act(), 503));
    const { approval, message } = await posted('one');
    await delivered(stack, CHANNEL, approval.runId, 1);
    expect(wordsOf(slack.messages.pop()!)).toContain(approval.note);
    await slack.click(ANN, message, 'approve');
    await delivered(stack, CHANNEL, approval.runId, 2);
    expect(message.text).toBe('Approved: pay, 12.34 USD');
  });

  test('connects again after a cut, though Slack is away at first', async () => {
    const { approval, message } = await posted('one');
    slack.plan('apps.connections.open', () => 503);
    slack.dropConnections();
    await slack.click(ANN, message, 'approve');
    await slack.shows(approval.note, 'Approved: pay');
    expect(stack.logs.filter(({ msg }) => String(msg).startsWith('Cannot connect to Slack'))).toHaveLength(1);
  });

  test('its webhook cannot be deleted while the settings name it', async () => {
    const [webhook] = await stack.list<WebhookView>('/v1/webhooks');
    expect((await stack.send('DELETE', `/v1/webhooks/${webhook?.id}`)).body.code).toBe('IN_SETTINGS');
  });
});

describe('with company sign-in, in Chinese', () => {
  const env = { ...QUICK, ...secondSlack.env, ...provider.env, HOLDPOINT_NOTIFY_LANGUAGE: 'zh' };
  const stack = useStack({ config, env });

  test('a click is the account, with its groups as the provider has them now, and a minted key adds nobody', async () => {
    for (const login of ['ann', 'bo']) provider.hire(login, 'support');
    const ann = await signInAs(stack.url, 'ann');
    await signInAs(stack.url, 'bo');
    for (const name of [BO, 'ghost@example.com']) await personWith(stack, 'admin', name);
    for (const email of [ANN, BO, 'ghost@example.com']) secondSlack.join(email);
    const approval = await askToPay(stack, 'two');
    const message = await secondSlack.shows(approval.note);
    async function refusalOf(user: string) {
      await secondSlack.click(user, message, 'approve');
      return secondSlack.whisperTo(user);
    }

    await ann.decide(approval.id, 'approve');
    expect(await refusalOf(ANN)).toBe('这次点击未生效。你已处理过此版本。');
    expect(await refusalOf('ghost@example.com')).toContain('请先用公司账号登录 Holdpoint');
    provider.hire('bo', 'auditors');
    await stack.runtime.db.account.updateMany({ data: { checkedAt: new Date(0) } });
    expect(await refusalOf(BO)).toContain('须由以下角色审批：审批人或管理员');
    provider.hire('bo', 'support');
    await stack.runtime.db.account.updateMany({ data: { checkedAt: new Date(0) } });
    await secondSlack.click(BO, message, 'approve');
    await secondSlack.shows(approval.note, '已批准：付款', ANN, BO);
  });

  test("every message is in Chinese, with the agent's translations and the customer's words as they were", async () => {
    await askToPay(stack, 'finance', 'Approved');
    await stack.run({ agent: 'gives-up', input: { key: '包裹丢了' } });
    await stack.run({ agent: 'wires', input: { key: '房租' } });
    const messages = [
      await secondSlack.shows('待审批：付款，12.34 USD', '申请：支付Approved', '审批人或管理员（属于 finance）'),
      await secondSlack.shows('已转人工', '包裹丢了'),
      await secondSlack.shows('结果未知', '房租'),
    ];
    const shown = JSON.stringify(messages)
      .match(/(?<="text":")(\\.|[^"])*/g)!
      .join('\n');
    const names = /Holdpoint|USD|UTC|Approved|finance|gives-up|stuck|wire|\{.*\}|[\da-f-]{36}|\\n/g;
    expect(shown.replaceAll(names, '').match(/[a-z]+/gi)).toBeNull();
  });
});
