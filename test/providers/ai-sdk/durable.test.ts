import { describe, expect, jest, test } from '@jest/globals';
import * as ai6 from 'ai';
import * as ai7 from 'ai-7';
import { defineAgent, defineTool, END, messages, ModelError, START, StateGraph, textOf, z } from 'holdpoint';
import type { Context, Tool } from 'holdpoint';
import { durableModel, durableTools, toModelMessages } from 'holdpoint/ai-sdk';
import { scriptedModel, testKit } from 'holdpoint/testing';
import { createModels } from '../../../providers/create-models.ts';
import type { Model } from '../../../sdk/models/model.ts';
import type { ScriptedTurn } from '../../../testing/scripted-model.ts';
import { anEffect, aTool, down, start } from '../../engine/one-node.ts';
import { useStandIn } from './stand-ins.ts';

const { play, requests } = useStandIn();

type Settings = Pick<Parameters<typeof ai6.generateText>[0], 'model' | 'tools' | 'stopWhen' | 'onStepFinish'>;
type Loop = (settings: Settings) => PromiseLike<string>;

const prompt = 'Pay what is due.';
const calling = (...calls: [string, number][]) => ({
  calls: calls.map(([name, amount]) => ({ name, args: { amount } })),
});
// A project has one version, whose types `holdpoint/ai-sdk` then takes. Here they are those of 6.
const VERSIONS = [
  [6, ai6],
  [7, ai7 as unknown as typeof ai6],
] as const;

describe.each(VERSIONS)('ai %i', (_version, ai) => {
  describe.each<[string, Loop]>([
    ['generateText', async (settings) => (await ai.generateText({ ...settings, prompt })).text],
    ['streamText', (settings) => ai.streamText({ ...settings, prompt }).text],
    ['ToolLoopAgent', async (settings) => (await new ai.ToolLoopAgent(settings).generate({ prompt })).text],
  ])('%s', (_name, loop) => {
    async function begin(model: Model, tools: Tool[]) {
      const seen = new Set<string>();
      const onStepFinish: Settings['onStepFinish'] = ({ content }) => content.forEach(({ type }) => seen.add(type));
      const node = (ctx: Context) =>
        loop({ model: durableModel(ctx), tools: durableTools(ctx, tools), stopWhen: ai.stepCountIs(5), onStepFinish });
      return Object.assign(await start(node, { model, tools }), { seen });
    }

    test('pauses for each approval without seeing an error, and repeats no call', async () => {
      const [look, pay] = [aTool('look'), anEffect('pay', { approval: true })];
      const turns = [calling(['look', 1]), calling(['pay', 5], ['pay', 5], ['look', 1]), calling(['pay', 5]), 'Paid.'];
      const model = scriptedModel(turns);
      const run = await begin(model, [look, pay]);
      expect([run.approvals.length, model.requests.length, pay.amounts()]).toEqual([2, 2, []]);
      for (const paid of [1, 2, 3]) {
        await run.approve();
        expect(new Set(pay.keys()).size).toBe(paid);
      }
      expect([run.output.result, model.requests.length]).toEqual(['Paid.', 4]);
      expect([look.amounts(), pay.amounts(), run.seen.has('tool-error')]).toEqual([[1, 1], [5, 5, 5], false]);
    });

    test('does not ask its model while an outcome is unknown', async () => {
      const pay = anEffect('pay', { effect: 'at-most-once', run: down });
      const model = scriptedModel([calling(['pay', 5]), 'Paid.']);
      const run = await begin(model, [pay]);
      expect([run.waitingFor, model.requests.length]).toEqual([['effect'], 1]);
      await run.resolve({ happened: true, result: 'R-1' });
      expect([run.output.result, textOf(model.requests[1]?.messages.at(-1)), pay.amounts()]).toEqual([
        'Paid.',
        'R-1',
        [5],
      ]);
    });

    test("waits out a model's outage, and gives it its signed reasoning back", async () => {
      const overloaded = {
        status: 529,
        body: { type: 'error', error: { type: 'overloaded_error', message: 'Busy.' } },
      };
      const asks = { thought: 'It is due.', words: ['One moment.'], call: { name: 'pay', args: '{"amount":5}' } };
      const claude = play('anthropic', [asks, overloaded, { words: ['Paid.'] }]);
      const pay = anEffect('pay', { approval: true });
      const run = await begin(createModels({ default: { model: claude } }, {}).get('default')!, [pay]);
      expect([(await run.approve()).output.result, requests.length, pay.amounts()]).toEqual(['Paid.', 3, [5]]);
      expect(requests[2]?.body.messages).toMatchObject({
        1: { content: [{ thinking: 'It is due.', signature: 'signed' }, { text: 'One moment.' }, { id: 'toolu_1' }] },
      });
    });
  });

  async function told(turn: ScriptedTurn, tool: Tool, decide?: (run: Awaited<ReturnType<typeof start>>) => unknown) {
    const model = scriptedModel([turn, 'Done.']);
    const node = async (ctx: Context) =>
      (
        await ai.generateText({
          model: durableModel(ctx),
          tools: durableTools(ctx, [tool]),
          prompt,
          stopWhen: ai.stepCountIs(2),
        })
      ).text;
    const run = await start(node, { model, tools: [tool] });
    await decide?.(run);
    return textOf(model.requests[1]?.messages.at(-1));
  }

  test('tells the model of a rejection, an edit, wrong arguments and a long result', async () => {
    const pay = anEffect('pay', { approval: { editable: true } });
    expect(await told(calling(['pay', 5]), pay, (run) => run.reject({ comment: 'Not due.' }))).toContain('Not due.');
    expect(await told(calling(['pay', 5]), pay, (run) => run.approve({ args: { amount: 3 } }))).toContain(
      '{"amount":3}',
    );
    expect(await told(calling(['pay', -5]), pay)).toContain('amount');
    expect(await told(calling(['look', 1]), aTool('look', { run: () => 'x'.repeat(600_000) }))).toContain('excerpt');
    expect(pay.amounts()).toEqual([3]);
  });

  test('converts arguments once, and changes no long number', async () => {
    const run = jest.fn((args: object) => args);
    const input = z.object({ id: z.string(), amount: z.number().transform((dollars) => dollars * 100) });
    const turn = { calls: [{ name: 'look', args: '{"id":1830000000000000123,"amount":5}' }] };
    const look = defineTool({ name: 'look', description: '', input, run });
    expect(await told(turn, look)).toBe('{"id":"1830000000000000123","amount":500}');
  });

  test("passes on a call's settings and files, and gives a structured answer with its usage", async () => {
    const claude = play('anthropic of ai 7', [{ words: ['{"mood":"calm"}'] }]);
    const model = createModels({ default: { model: claude } }, {}).get('default');
    const cached = { anthropic: { cacheControl: { type: 'ephemeral' } } };
    const file = { type: 'file', mediaType: 'image/png', data: Buffer.from('iVBORw0KGgo=', 'base64') } as const;
    const linked = { ...file, data: new URL('https://shop.example/a.png') };
    const run = await start(
      async (ctx) => {
        const { output, usage } = await ai.generateText({
          model: durableModel(ctx),
          system: { role: 'system', content: 'Be calm.', providerOptions: cached },
          messages: [{ role: 'user', content: [file, linked] }],
          output: ai.Output.object({ schema: z.object({ mood: z.string() }) }),
          maxOutputTokens: 99,
          headers: { 'x-team': 'billing' },
        });
        return { ...output, tokens: usage.totalTokens };
      },
      { model },
    );
    expect([run.error, run.output.result]).toEqual([null, { mood: 'calm', tokens: 1050 }]);
    expect(requests[0]).toMatchObject({
      headers: { 'x-team': 'billing' },
      body: {
        max_tokens: 99,
        system: [{ cache_control: { type: 'ephemeral' } }],
        messages: [{ content: [{ source: { data: 'iVBORw0KGgo=' } }, { source: { url: linked.data.href } }] }],
      },
    });
  });

  test("fails the run with a model's own code, and adds no retries", async () => {
    const model = scriptedModel(() => new ModelError('RATE_LIMITED', 'Slow down.', { transient: true }));
    const run = await start((ctx) => ai.generateText({ model: durableModel(ctx), prompt }), { model });
    expect([run.error?.code, model.requests.length]).toEqual(['RATE_LIMITED', 2]);
  });

  test("goes on with a thread's conversation", async () => {
    const graph = new StateGraph({ messages: messages() })
      .addNode('reply', async (state, ctx) => {
        const { text } = await ai.generateText({ model: durableModel(ctx), messages: toModelMessages(state.messages) });
        return { messages: [{ role: 'assistant', content: text }] };
      })
      .addEdge(START, 'reply')
      .addEdge('reply', END);
    const model = scriptedModel(['One.', 'Two.']);
    const kit = testKit(defineAgent({ name: 'chat', graph: graph.compile() }), { model });
    for (const message of ['A', 'B']) await kit.run({ message, threadKey: 'chat' });
    expect(model.requests[1]?.messages.map(({ content }) => content)).toEqual(['A', 'One.', 'B']);
  });
});

test('asks no model again for a prompt that holds the time', async () => {
  const pay = anEffect('pay', { approval: true });
  const model = scriptedModel([calling(['pay', 5]), 'Paid.']);
  let now = 1_800_000_000_000;
  const node = async (ctx: Context) => {
    const tools = durableTools(ctx, [pay]);
    return (
      await ai6.generateText({
        model: durableModel(ctx),
        tools,
        prompt: `It is ${now++}.`,
        stopWhen: ai6.stepCountIs(2),
      })
    ).text;
  };
  const run = await (await start(node, { model, tools: [pay] })).approve();
  expect([run.output.result, model.requests.length, pay.amounts()]).toEqual(['Paid.', 2, [5]]);
});

test.each<[string, (ctx: Context) => unknown]>([
  ['under "models"', (ctx) => durableModel(ctx, play('anthropic', []) as object)],
  ['adoptTool', (ctx) => durableTools(ctx, [{ inputSchema: z.object({}) }] as never)],
  [
    "the provider's own",
    (ctx) => {
      const search = { type: 'provider', id: 'anthropic.web_search', args: {}, inputSchema: z.object({}) } as const;
      return ai6.generateText({ model: durableModel(ctx), prompt, tools: { search } });
    },
  ],
])('says "%s" of what cannot be made durable', async (advice, node) => {
  expect((await start(node)).error?.message).toContain(advice);
});
