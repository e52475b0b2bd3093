import { afterAll, describe, expect, test } from '@jest/globals';
import type { AgentView, RunView } from '../../api/types.ts';
import { readSettings } from '../../cli/boot/settings.ts';
import { followRun } from '../support/events.ts';
import { startModelServer } from '../support/model-server.ts';
import { startJsonService, startMailServer } from '../support/services.ts';
import { useStack, type Stack } from '../support/stack.ts';

const [service, mail, model] = await Promise.all([startJsonService(), startMailServer(), startModelServer()]);
afterAll(() => Promise.all([service.close(), mail.close(), model.close()]));

const base = { SHOP_URL: 'demo', OPEN_METEO_GEOCODING_URL: service.url, OPEN_METEO_FORECAST_URL: service.url };
const lacksOf = async (stack: Stack) =>
  Object.fromEntries((await stack.list<AgentView>('/v1/agents')).map(({ name, lacks }) => [name, lacks]));

test.each([
  ['QUOTES_URL', 'quotes.example'],
  ['QUOTES_URL', 'https://quotes.example/v1?key=secret'],
  ['CRM_URL', 'https://me:secret@crm.example'],
  ['SMTP_URL', 'mail.example:587'],
  ['SMTP_URL', 'smtp://'],
  ['SMTP_FROM', 'Sales'],
])('refuses %s=%s by name', (name, value) => {
  expect(() => readSettings({ [name]: value })).toThrow(new RegExp(`^${name} must (?!.*secret)`));
});

describe('with nothing set up', () => {
  const stack = useStack({ env: base });

  test('lists what each agent lacks', async () => {
    const [noModel, noCrm, noMail, noQuotes] = ['OPENAI_MODEL', 'CRM_URL', 'SMTP_URL', 'QUOTES_URL'].map((name) =>
      expect.stringContaining(name),
    );
    expect(await lacksOf(stack)).toEqual({
      'after-sales': [],
      refund: [],
      'refund-watch': [],
      'sales-follow-up': [noModel, noCrm, noMail],
      'sales-round': [noModel, noCrm, noMail],
      'stock-quotes': [noModel, noQuotes],
      weather: [noModel],
    });
  });

  test.each([
    { agent: 'weather', message: 'Is it raining in Berlin?' },
    { agent: 'stock-quotes', message: 'AAPL?' },
    { agent: 'sales-follow-up', input: { clientId: 'acme' } },
    { agent: 'sales-round' },
  ])('fails a run of $agent with the same words', async (submission) => {
    const message = `Agent "${submission.agent}" cannot run yet. ${(await lacksOf(stack))[submission.agent]?.join(' ')}`;
    expect(await stack.run(submission)).toMatchObject({ status: 'failed', error: { code: 'NOT_SET_UP', message } });
  });
});

describe('with everything set up', () => {
  const settings = { CRM_URL: 'demo', SMTP_URL: mail.url, SMTP_FROM: 'sales@shop.example', QUOTES_TOKEN: 'secret' };
  const stack = useStack({ env: { ...base, ...model.env, ...settings, QUOTES_URL: service.url } });

  test('lacks nothing', async () => {
    expect(Object.values(await lacksOf(stack)).flat()).toEqual([]);
  });

  test('streams the answer about a quote', async () => {
    const quote = { symbol: 'AAPL', price: 187.25, currency: 'USD', asOf: '2026-03-02T15:30:00Z' };
    service.play({ '/quotes': () => ({ data: [quote] }) });
    let follow!: () => void;
    const isFollowed = new Promise<void>((resolve) => (follow = resolve));
    model.play(async ({ messages }) => {
      await isFollowed;
      const last = messages.at(-1);
      if (last?.role !== 'tool') return { calls: [{ name: 'get_quote', args: { symbol: 'AAPL' } }] };
      return `It is at ${JSON.parse(last.content as string).price}.`;
    });
    const { id } = await stack.submit({ agent: 'stock-quotes', message: 'AAPL?' });
    const events = await followRun(stack, id);
    await events.hears('status');
    follow();
    await events.hears('token');
    expect((await stack.ended(id)).reply).toBe('It is at 187.25.');
    expect(service.asked('/quotes')).toMatchObject([{ headers: { authorization: 'Bearer secret' } }]);
  });

  test('asks the weather servers that the settings name', async () => {
    service.play({});
    const calls = [
      { name: 'find_place', args: { name: 'Berlin' } },
      { name: 'get_forecast', args: { latitude: 1, longitude: 2 } },
    ];
    model.play([{ calls }, 'The service is down.']);
    expect((await stack.run({ agent: 'weather', message: 'Berlin?' })).status).toBe('succeeded');
    expect(['/search', '/forecast'].map((path) => service.asked(path).length)).toEqual([2, 2]);
  });

  test("makes the morning round of the demo CRM's clients, and takes a reply", async () => {
    model.play(({ messages }) => {
      const { allowed } = JSON.parse(messages.at(-1)?.content as string);
      return { json: { action: allowed[0], reason: 'It is time.', headline: null } };
    });
    await stack.post('/v1/schedules', { cron: '30 8 * * MON-FRI', run: { agent: 'sales-round' } });
    const round = await stack.run({ agent: 'sales-round' });
    expect(round.output).toEqual({ started: ['acme', 'globex', 'huaxin', 'initech'], skipped: [] });
    const started = await stack.list<RunView>('/v1/runs?agent=sales-follow-up');
    const runs = await Promise.all(started.map(({ id }) => stack.rest(id)));
    const waiting = runs.filter(({ status }) => status === 'waiting');
    expect(mail.mails.flatMap(({ to }) => to).toSorted()).toEqual(['buyer@acme.example', 'buyer@huaxin.example']);
    expect(waiting).toHaveLength(2);

    await stack.post(`/v1/runs/${waiting[0]?.id}/resume`, {
      interruptId: waiting[0]?.interrupts[0]?.id,
      value: '周二可以。',
    });
    expect((await stack.ended(waiting[0]!.id)).output).toMatchObject({ outcome: 'replied', note: '周二可以。' });
    expect((await stack.run({ agent: 'sales-round' })).output).toEqual({ started: [], skipped: [] });

    // With a week gone, the CRM has all four due again, and one still waits for a reply.
    await stack.runtime.db.$executeRaw`DELETE FROM demo_entries`;
    const { output } = await stack.run({ agent: 'sales-round' });
    expect([output.started, output.skipped]).toMatchObject([{ length: 3 }, { length: 1 }]);
  });
});

describe('with every service and the model down', () => {
  const urls = { CRM_URL: service.url, QUOTES_URL: service.url, SMTP_URL: mail.url };
  const stack = useStack({ env: { ...base, ...model.env, ...urls, SMTP_FROM: 'sales@shop.example' } });

  test('each agent ends by saying so', async () => {
    service.play({ '*': () => 503 });
    model.play(() => ({ status: 500 }));
    const runs = await Promise.all(
      [
        { agent: 'sales-follow-up', input: { clientId: 'acme' } },
        { agent: 'sales-round' },
        { agent: 'stock-quotes', message: 'AAPL?' },
        { agent: 'weather', message: 'Is it raining in Berlin?' },
      ].map((submission) => stack.run(submission)),
    );
    const failed = (code: string, reply: string | null = null) => ({ status: 'failed', error: { code }, reply });
    expect(runs).toMatchObject([
      failed('CRM_UNAVAILABLE'),
      failed('CRM_UNAVAILABLE'),
      failed('MODEL_UNAVAILABLE', 'Sorry, I cannot get a quote right now.'),
      failed('MODEL_UNAVAILABLE', 'Sorry, I cannot get the weather right now.'),
    ]);
  });
});
