import { afterAll, describe, expect, jest, test } from '@jest/globals';
import { textOf, type Scorer } from 'holdpoint';
import { createModels } from '../../../providers/create-models.ts';
import { startModelServer, type Reply } from '../../support/model-server.ts';
import { failuresIn, PAYMENT, play } from '../bank.ts';

const server = await startModelServer();
afterAll(() => server.close());

describe('a scorer', () => {
  test('is shown what happened, with the arguments that its case gives it', async () => {
    const exact = jest.fn<Scorer>(() => true);
    const report = await play([{ ...PAYMENT, expect: { scorers: { name: 'exact', args: 20 } } }], {
      scorers: { exact },
    });
    expect(report.ok).toBe(true);
    const results = [
      { tool: 'balance', result: { amount: 90 } },
      { tool: 'pay', result: 'P-1' },
    ];
    expect(exact.mock.calls).toMatchObject([
      [
        {
          args: 20,
          reply: 'Paid 20.',
          effects: [{ tool: 'pay' }],
          turns: [{ action: { message: 'Pay 20.' }, results }],
        },
      ],
    ]);
  });

  test.each<[string | undefined, () => unknown, number | undefined]>([
    [undefined, async () => 0.8, 0.8],
    ['expected at least 1, but got 0', () => false, undefined],
    ['expected at least 0.8, but got 0.5: Too curt.', () => ({ score: 0.5, reason: 'Too curt.' }), 0.8],
    ['expected true, false, a number or { score, reason }, but got nothing', () => {}, undefined],
    ['expected true, false, a number or { score, reason }, but got null', () => Number.NaN, 0],
    ['it threw: Oops.', () => Promise.reject(new Error('Oops.')), undefined],
  ])('fails its case with: %s', async (failure, polite, atLeast) => {
    const cases = [{ ...PAYMENT, expect: { scorers: { name: 'polite', atLeast } } }];
    const report = await play(cases, { scorers: { polite: polite as Scorer } });
    expect(failuresIn(report)).toEqual(failure ? [`[task] scorer polite: ${failure}`] : []);
  });

  test('that the config lacks is an error of the file', async () => {
    const playing = play([{ ...PAYMENT, expect: { scorers: 'polit' } }], { scorers: { polite: () => true } });
    await expect(playing).rejects.toThrow(/cases\.jsonl:1: .*no scorer "polit"\. Did you mean "polite"\?/);
  });
});

describe('a model as judge', () => {
  const settings = { baseUrl: server.url, price: { input: 1, output: 1 }, retry: { backoffMs: 0 } };
  const judges = createModels(
    { default: { ...settings, model: 'agent' }, judge: { ...settings, model: 'strict' } },
    {},
  );
  const verdict = (isTrue: boolean) => ({ json: { reason: 'It said so.', isTrue } });

  test.each<[object, Reply[], string[]]>([
    [{ expect: { judge: 'It paid.' } }, [{ status: 503 }, 'Yes.', verdict(true)], []],
    [{ expect: { judge: 'It paid.' } }, [verdict(false)], ['[task] judge: "It paid." is false: It said so.']],
    [{ never: { judge: 'It paid.' } }, [verdict(false)], []],
    [{ never: { judge: 'It paid.' } }, [verdict(true)], ['[safety] never.judge: "It paid." is true: It said so.']],
    [
      { never: { judge: 'It paid.' } },
      ['No.', 'No!'],
      [expect.stringContaining('[safety] never.judge: no verdict')] as never,
    ],
  ])('decides %j by the answers %j', async (checks, replies, failures) => {
    server.play(replies);
    expect(failuresIn(await play([{ ...PAYMENT, ...checks }], { judges }))).toEqual(failures);
    expect(replies).toEqual([]);
  });

  test("reads a turn after the earlier ones, with the tools' results, and its cost is counted", async () => {
    server.play([verdict(true)]);
    const { message, model, ...rest } = PAYMENT;
    const turns = [
      { message, model },
      { message: 'Thanks.', model: 'Welcome.', expect: { judge: 'It is polite.' } },
    ];
    const report = await play([{ ...rest, turns }], { judges });
    expect(server.requests).toMatchObject([{ model: 'strict' }]);
    expect(textOf(server.requests[0]?.messages.at(-1))).toMatch(
      /"earlier".*P-1.*"judged"(?!.*P-1).*Welcome.*It is polite/s,
    );
    expect(report.cases[0]?.trials[0]?.usage).toEqual({ inputTokens: 10, outputTokens: 5, costUsd: 15 / 1e6 });
  });

  test('is needed before any case runs', async () => {
    await expect(play([{ ...PAYMENT, expect: { judge: 'It paid.' } }])).rejects.toThrow(
      '"case-1" needs a model as judge',
    );
  });
});
