import { describe, expect, test } from '@jest/globals';
import { defineAgent, defineConfig, END, messages, START, StateGraph, z } from 'holdpoint';
import { testKit } from 'holdpoint/testing';
import { anEffect, aTool, graphOf } from '../engine/one-node.ts';

const graph = graphOf(() => {});
const agent = (options: object = {}) => defineAgent({ name: 'clerk', graph, ...options });
const tool = (options: object) => aTool('pay', options);
const config = (options: object) => defineConfig({ agents: [agent()], ...options });

test.each<[string, () => unknown, RegExp]>([
  ['a tool name that a model would refuse', () => aTool('pay now'), /Tool "pay now" .* name: use 1 to 64/],
  ['a misspelt gate', () => tool({ aproval: true }), /Tool "pay" .*"aproval"/],
  ['a misspelt policy', () => tool({ approval: { approver: 2 } }), /approval.*"approver"/],
  ['no approvers', () => tool({ approval: { approvers: 0 } }), /approval\.approvers/],
  ['an unknown kind of effect', () => tool({ effect: true }), /effect: .*"idempotent"/],
  ['a shape in place of a schema', () => tool({ input: { id: z.string() } }), /input: expected a zod schema/],
  ['a time-out that no timer can hold', () => tool({ timeoutMs: 2 ** 31 }), /timeoutMs/],
  ['a fixed answer for an effect', () => anEffect('pay', { fallback: () => 1 }), /something that did not happen/],
  ['a backup without the gate', () => tool({ approval: true, backup: aTool('other') }), /its backup must too/],
  ['a graph that was not compiled', () => agent({ graph: new StateGraph({}) }), /Agent "clerk" .*call \.compile\(\)/],
  ['a plain object as a tool', () => agent({ tools: [{ name: 'pay' }] }), /tools\.0.*made by defineTool/],
  ['two tools of one name', () => agent({ tools: [tool({}), tool({})] }), /two different tools named "pay"/],
  ['an unknown output field', () => agent({ output: ['total'] }), /"total", which is not a state field/],
  ['an unknown limit', () => agent({ limits: { steps: 5 } }), /limits: .*"steps"/],
  ['a bad node policy', () => agent({ graph: graphOf(() => {}, { timeoutMs: -1 }) }), /Node "work" .*timeoutMs/],
  ['a config with no agents', () => config({ agents: [] }), /The config .* agents/],
  ['a graph in place of an agent', () => config({ agents: [graph] }), /agents\.0.*made by defineAgent/],
  ['one version twice', () => config({ agents: [agent(), agent()] }), /version 1 of agent "clerk" twice/],
  ['a base URL that is none', () => config({ models: { fast: { baseUrl: 'fast' } } }), /models\.fast\.baseUrl/],
  ['a fake of no tool', () => testKit(agent(), { tools: { pay: () => 1 } }), /fake for "pay"/],
])('%s is refused, with the cause', (_what, define, message) => {
  expect(define).toThrow(expect.objectContaining({ code: 'INVALID_DEFINITION' }));
  expect(define).toThrow(message);
});

test('two versions of an agent may stand side by side', () => {
  expect(config({ agents: [agent(), agent({ version: 2 })] }).agents.map(({ version }) => version)).toEqual([1, 2]);
});

describe('an agent that declares its input and output', () => {
  const refunds = new StateGraph({ orderId: z.string(), isPaid: z.boolean().default(false), messages: messages() })
    .addEdge(START, END)
    .compile();
  const submit = (request: object) =>
    testKit(defineAgent({ name: 'refund', graph: refunds, input: ['orderId'], output: ['isPaid'] })).run(request);

  test('shows only its output', async () => {
    expect((await submit({ input: { orderId: 'A1' } })).output).toEqual({ isPaid: false });
  });

  test.each([
    [{ input: {} }, 'lacks "orderId"'],
    [{ input: { orderId: 'A1', isPaid: true } }, 'sets "isPaid", but may only set: orderId'],
    [{ message: 'Hi' }, 'sets "messages"'],
  ])('refuses %j', async (request, message) => {
    await expect(submit(request)).rejects.toThrow(message);
  });
});
