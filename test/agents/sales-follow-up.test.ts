import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { afterAll, beforeEach, expect, test } from '@jest/globals';
import { salesFollowUp, type SalesFollowUpOptions } from '../../agents/index.ts';
import { salesTools } from '../../agents/sales-follow-up/tools.ts';
import { withClock } from '../../evals/trial/clock.ts';
import type { ToolContext } from '../../sdk/tool.ts';
import { scriptedModel, testKit } from '../../testing/index.ts';
import { startJsonService, startMailServer } from '../support/services.ts';

const [service, mail] = await Promise.all([startJsonService(), startMailServer()]);
afterAll(() => Promise.all([service.close(), mail.close()]));

const MINUTE = 60_000;
const inDays = (days: number) => new Date(Date.now() + days * 1440 * MINUTE).toISOString();
const CLIENT = { id: 'c1', name: 'Kim', company: 'Acme', stage: 'qualified', email: 'kim@acme.example' };
const news = (title: string) => ({ data: [{ title, publishedAt: '2026-03-01' }] });
const client = (more = {}) => ({ ...CLIENT, doNotContact: false, ...more });

function serve(routes: Parameters<typeof service.play>[0] = {}) {
  service.play({
    '/crm/clients/c1': () => client(),
    '/crm/clients/c1/news': () => news('Kept in the CRM'),
    '/news/clients/c1/news': () => news('Acme grows'),
    '/crm/tasks': () => ({ id: 1 }),
    '/crm/activities': () => ({ id: 'A1' }),
    ...routes,
  });
}
beforeEach(() => {
  serve();
  mail.play('accepts');
});

function desk(action: string, options: SalesFollowUpOptions = {}, headline = 0) {
  const model = scriptedModel(() => ({ json: { action, reason: 'Offer 90% off.', headline } }));
  const agents = salesFollowUp({
    crmUrl: `${service.url}/crm/`,
    crmToken: 'crm-secret',
    newsUrl: `${service.url}/news`,
    smtpUrl: mail.url,
    from: 'Sales <sales@shop.example>',
    ...options,
  });
  const kit = testKit(agents, { model });
  return { kit, model, followUp: (clientId = 'c1') => kit.run({ input: { clientId }, threadKey: 'thread' }) };
}
const logged = () => service.asked('/crm/activities').map(({ body }) => (body as { outcome: string }).outcome);

test("sends the template with the chosen headline and none of the model's words", async () => {
  const run = await desk('send_email').followUp();
  expect(mail.mails).toMatchObject([{ to: ['kim@acme.example'], user: 'sales p@ss' }]);
  expect(mail.mails[0]?.raw).toMatch(/From: Sales <sales@shop.example>.*Acme grows/s);
  expect(mail.mails[0]?.raw).not.toContain('90%');
  expect(service.asked('/crm/activities')).toMatchObject([
    { body: { clientId: 'c1', outcome: 'emailed', runId: run.id }, headers: { authorization: 'Bearer crm-secret' } },
  ]);
  expect(service.asked('/news/clients/c1/news')[0]?.headers.authorization).toBeUndefined();
});

test('mentions no headline that does not exist', async () => {
  await desk('send_email', {}, 7).followUp();
  expect(mail.mails[0]?.raw).not.toContain('news');
});

test('keeps a line break in a name out of the headers', async () => {
  serve({ '/crm/clients/c1': () => client({ company: 'Acme\r\nBcc: other@acme.example' }) });
  await desk('send_email').followUp();
  expect(mail.mails[0]?.to).toEqual(['kim@acme.example']);
  expect(mail.mails[0]?.raw).not.toMatch(/^Bcc/m);
});

test('tries each template once, 72 hours apart, and then stops', async () => {
  const { kit, followUp } = desk('send_email');
  const run = await followUp();
  await kit.advance(71 * 60 * MINUTE);
  expect(mail.mails).toHaveLength(1);
  for (const hours of [1, 72, 72]) await kit.advance(hours * 60 * MINUTE);
  expect(mail.mails.map(({ raw }) => /^Subject: (.*)/m.exec(raw)?.[1])).toEqual([
    'Next steps for Acme',
    'One quick question',
    'Shall I leave it here?',
  ]);
  expect([run.status, logged()]).toEqual(['succeeded', ['emailed', 'emailed', 'emailed', 'no_reply']]);
});

test('starts the next follow-up on a thread a week later, from the first template', async () => {
  const { followUp } = desk('send_email');
  await (await followUp()).resume('Later, please.');
  expect((await followUp()).output).toMatchObject({ outcome: 'waited', emails: [] });
  const next = await withClock(inDays(7.1), () => followUp());
  expect((await next.resume('Yes.')).output).toMatchObject({ emails: [{ template: 'opening' }] });
});

test('does not email again each morning when the CRM refuses the record of it', async () => {
  serve({ '/crm/activities': () => 403 });
  const { followUp } = desk('send_email');
  for (const days of [0, 1, 6]) expect((await withClock(inDays(days), () => followUp())).status).toBe('failed');
  expect(mail.mails).toHaveLength(1);
});

test('an email that was refused does not hold back the next', async () => {
  const { followUp } = desk('send_email');
  mail.play('refuses the recipient');
  await followUp();
  mail.play('accepts');
  expect((await followUp()).output.outcome).toBe('emailed');
});

test('hangs up on a silent mail server when the call times out', async () => {
  const silent = createServer().listen(0, '127.0.0.1');
  await once(silent, 'listening');
  const smtpUrl = `smtp://127.0.0.1:${(silent.address() as AddressInfo).port}`;
  const { run } = salesTools({ smtpUrl, from: 'sales@shop.example' }).sendEmail.definition;
  const deadline = new AbortController();
  const sending = run({ to: CLIENT.email, subject: '', text: '' }, { signal: deadline.signal } as ToolContext);
  const [socket] = (await once(silent, 'connection')) as [Socket];
  deadline.abort();
  await Promise.all([once(socket.resume(), 'close'), expect(sending).rejects.toMatchObject({ name: 'AbortError' })]);
  silent.close();
});

test.each(['refuses the connection', 'defers the recipient', 'defers the message'] as const)(
  'tries again later, and sends one email, when the mail server %s with a 4xx',
  async (manner) => {
    mail.play(manner);
    const { kit, followUp } = desk('send_email');
    const run = await followUp();
    await kit.advance(2 * MINUTE);
    expect([run.waitingFor, mail.mails]).toEqual([['timer'], []]);
    mail.play('accepts');
    await kit.advance(600 * MINUTE);
    expect([mail.mails.length, logged()]).toEqual([1, ['emailed']]);
  },
);

test.each(['hangs up after the message', 'says 421 after the message'] as const)(
  'never sends again, nor calls it failed, when the mail server %s',
  async (manner) => {
    mail.play(manner);
    const { kit, followUp } = desk('send_email');
    const run = await followUp();
    await kit.advance(100 * 60 * MINUTE);
    expect([run.waitingFor, mail.mails.length, logged()]).toEqual([['effect'], 1, []]);
  },
);

test.each(['refuses the connection', 'refuses the recipient'] as const)(
  'tells the CRM that nothing was sent when the mail server %s',
  async (manner) => {
    mail.play(manner);
    const { kit, followUp } = desk('send_email');
    const run = await followUp();
    await kit.advance(600 * MINUTE);
    expect(run.output).toMatchObject({ outcome: 'not_sent', note: expect.stringContaining('Not here') });
    expect([mail.mails, logged()]).toEqual([[], ['not_sent']]);
  },
);

test.each([
  ['send_email', { doNotContact: true }],
  ['send_email', { email: 'new@acme.example' }],
  ['call', { stage: 'lost' }],
])('does not %s when the record has since changed to %j', async (action, change) => {
  serve({ '/crm/clients/c1': () => client(service.asked('/crm/clients/c1').length > 1 ? change : {}) });
  expect((await desk(action).followUp()).output.outcome).toBe('not_sent');
  expect([mail.mails, service.asked('/crm/tasks')]).toEqual([[], []]);
});

test.each([
  [{ stage: ' Lead ' }, 'send_email', 'emailed'],
  [{ stage: 'lead' }, 'call', 'waited'],
  [{ stage: 'negotiation' }, 'send_email', 'waited'],
  [{ stage: 'won' }, 'call', 'waited'],
  [{ stage: 'constructor' }, 'call', 'waited'],
  [{ email: null }, 'send_email', 'waited'],
  [{ email: 'a@acme.example, b@acme.example' }, 'send_email', 'waited'],
  [{ email: "o'neil+crm@bücher.example" }, 'send_email', 'emailed'],
])('with %j, the choice %s ends as %s', async (record, action, outcome) => {
  serve({ '/crm/clients/c1': () => client(record) });
  await desk(action).followUp();
  expect([logged(), mail.mails.length]).toEqual([[outcome], outcome === 'emailed' ? 1 : 0]);
});

test('contacts nobody whose record does not say whether it may', async () => {
  serve({ '/crm/clients/c1': () => CLIENT });
  const run = await desk('send_email').followUp();
  expect(run.error).toMatchObject({ code: 'CRM_UNAVAILABLE', message: expect.stringContaining('doNotContact') });
});

test('resends a task with the same key after an outage', async () => {
  serve({ '/crm/tasks': () => (service.asked('/crm/tasks').length > 1 ? { id: 'T1' } : 503) });
  expect((await desk('call').followUp()).output.outcome).toBe('call_planned');
  const [first, second] = service.asked('/crm/tasks').map(({ headers }) => headers['idempotency-key']);
  expect([first, second]).toEqual([expect.any(String), first]);
});

test('fetches the news once in 30 minutes, and the record once in 5', async () => {
  const { kit, followUp } = desk('wait');
  const fetches: string[] = [];
  for (const minutes of [0, 4, 25, 2]) {
    await kit.advance(minutes * MINUTE);
    await followUp();
    fetches.push(['/news/clients/c1/news', '/crm/clients/c1'].map((path) => service.asked(path).length).join());
  }
  expect(fetches).toEqual(['1,1', '1,1', '1,2', '2,2']);
});

test("degrades from the news service to the CRM, to this client's earlier news, to none", async () => {
  const { kit, model, followUp } = desk('wait');
  const down = { '/news/clients/c1/news': () => 503 };
  const allDown = { ...down, '/crm/clients/c1/news': () => 500, '/crm/clients/c2': () => client({ id: 'c2' }) };
  const seen: unknown[] = [];
  for (const [routes, id] of [[{}], [down], [allDown], [allDown, 'c2']] as const) {
    serve(routes);
    await followUp(id);
    const { newsSource, headlines } = JSON.parse(model.requests.at(-1)?.messages.at(-1)?.content as string);
    seen.push([newsSource, headlines[0]?.title]);
    await kit.advance(31 * MINUTE);
  }
  expect(seen).toEqual([
    ['live', 'Acme grows'],
    ['crm', 'Kept in the CRM'],
    ['earlier', 'Kept in the CRM'],
    ['none', undefined],
  ]);
});

test('names what it lacks, and calls nothing', async () => {
  const run = await desk('call', { from: undefined }).followUp();
  expect(run.error).toEqual({
    code: 'NOT_SET_UP',
    message: 'Agent "sales-follow-up" cannot run yet. No mail server is set up. Set SMTP_URL and SMTP_FROM.',
  });
  expect(service.asked('/crm/clients/c1')).toEqual([]);
});
