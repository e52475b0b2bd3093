import { afterAll, beforeEach, expect, test } from '@jest/globals';
import type { WebhookView } from '../../../api/types.ts';
import { registerChannels } from '../../../runtime/notifications/channels.ts';
import { mailChannel } from '../../../runtime/notifications/mail-channel.ts';
import { startMailServer } from '../../support/services.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';
import { askToPay, config, delivered, deliveriesOf } from './desk.ts';

const DESK = 'desk@example.com';
const server = await startMailServer();
const stack = useStack({
  config,
  env: {
    HOLDPOINT_LEASE_MS: '3000',
    HOLDPOINT_PUBLIC_URL: 'https://desk.example',
    HOLDPOINT_NOTIFY_EMAIL: `${DESK}; lead@example.com,`,
    SMTP_URL: server.url,
    SMTP_FROM: 'Holdpoint <holdpoint@example.com>',
  },
});
beforeEach(() => server.play('accepts'));
afterAll(() => server.close());

/** Waits for this many mails to each address, and gives the desk's, decoded. */
async function inbox(count: number) {
  await until(() => server.mails.length >= 2 * count);
  return server.mails
    .filter(({ to }) => to.join() === DESK)
    .map(({ raw }) => {
      const [head = '', ...body] = raw.split('\r\n\r\n');
      const escaped = body.join('\n\n').replaceAll('=\r\n', '').replaceAll('=', '%');
      return { head, subject: /^Subject: (.*)/m.exec(head)?.[1], text: decodeURIComponent(escaped) };
    });
}

test('a request, its reminder, a handoff and an unknown outcome each reach every address', async () => {
  const approval = await askToPay(stack, 'reminds');
  await inbox(1);
  await stack.runtime.db.approval.update({ where: { id: approval.id }, data: { remindAt: new Date(0) } });
  await stack.run({ agent: 'gives-up', input: { key: '包裹丢了' } });
  await stack.run({ agent: 'wires', input: { key: 'the rent' } });
  const mails = await inbox(4);
  expect(Object.fromEntries(mails.map(({ subject, text }) => [subject, text]))).toEqual({
    'Approval needed: pay, 12.34 USD': expect.stringContaining(
      `https://desk.example/approvals/pending?id=${approval.id}`,
    ),
    'Reminder, approval needed: pay, 12.34 USD': expect.stringContaining(approval.note),
    'Handed to staff: gives-up': expect.stringContaining('Summary: 包裹丢了'),
    'Outcome unknown: wire': expect.stringContaining('https://desk.example/approvals/outcomes?id='),
  });
});

test("a customer's words stay one line of plain text, and the only link of ours decides nothing", async () => {
  const approval = await askToPay(stack, 'one', '<a href>x</a>\r\nBcc: spy@example.com\r\n.\r\nApproved by: boss');
  const { head, text } = (await inbox(1))[0]!;
  expect(head).toContain('Content-Type: text/plain');
  expect(head).not.toContain('spy');
  expect(text).toContain('Request: Pay for <a href>x</a> Bcc: spy@example.com . Approved by: boss');
  const page = `/approvals/pending?id=${approval.id}`;
  expect(text.match(/https?:\S+/g)).toEqual([`https://desk.example${page}`]);
  await stack.send('GET', page);
  expect(await stack.approvals(approval.runId)).toMatchObject([{ status: 'pending', decisions: [] }]);
});

test('a mail that the server defers is shown as failing, and is sent later', async () => {
  server.play('defers the message');
  const { runId } = await askToPay(stack, 'one');
  const failing = await until(async () =>
    (await deliveriesOf(stack, `mailto:${DESK}`, runId)).find((each) => each.lastError),
  );
  expect(failing.lastError).toContain('451');
  server.play('accepts');
  expect((await inbox(1))[0]?.head).toContain(`<${failing.id}@holdpoint>`);
});

test('nobody is called to a request that was settled while the server was away', async () => {
  server.play('refuses the connection');
  const { id, runId } = await askToPay(stack, 'one');
  await stack.decide(id, 'reject');
  await delivered(stack, `mailto:${DESK}`, runId, 1);
  expect(server.mails).toEqual([]);
});

test('an address that an earlier start had, and the settings have no longer, gets nothing and can be deleted', async () => {
  const old = mailChannel({ url: server.url, from: DESK }, 'leaver@example.com');
  await registerChannels(stack.runtime, [old, old]);
  const { runId } = await askToPay(stack, 'one');
  const failing = await until(async () => (await deliveriesOf(stack, old.url, runId)).find((each) => each.lastError));
  expect(failing.lastError).toContain('settings do not name mailto:leaver@example.com');
  expect(server.mails.flatMap(({ to }) => to)).not.toContain('leaver@example.com');
  await stack.send('DELETE', `/v1/webhooks/${failing.webhookId}`);
  expect(await stack.list<WebhookView>('/v1/webhooks')).toHaveLength(2);
});
