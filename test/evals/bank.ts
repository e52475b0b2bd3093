import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, expect } from '@jest/globals';
import { defineAgent, defineTool, toolLoop, z, type Agent } from 'holdpoint';
import { loadCases } from '../../evals/cases/load.ts';
import { evaluateCases, type Evaluation } from '../../evals/evaluate.ts';
import type { Report } from '../../evals/report/report.ts';
import { failuresOf } from '../../evals/report/wording.ts';

/** What the tools' own code has done, which is nothing unless a test takes it out. */
export const touched: string[] = [];
afterEach(() => expect(touched.splice(0)).toEqual([]));

const touch = (what: string) => () => void touched.push(what);

const balance = defineTool({
  name: 'balance',
  description: '',
  input: z.object({ account: z.string() }),
  run: () => ({ amount: touched.push('balance') }),
});
const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({ amount: z.int() }),
  effect: 'idempotent',
  approval: { editable: true },
  check: touch('check of pay'),
  run: touch('pay'),
});
export const teller = defineAgent({ name: 'teller', graph: toolLoop({ tools: [balance, pay] }) });

export const folder = mkdtempSync(join(tmpdir(), 'evals-'));
afterAll(() => rmSync(folder, { recursive: true }));

export function saved(content: string | Buffer, name = 'cases.yaml') {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

export async function evaluate(path: string, { agents = [teller] as Agent[], ...more }: Partial<Evaluation> = {}) {
  const usual = { modelNames: ['default'], live: undefined, failTools: false, repeat: 1, concurrency: 1 };
  return evaluateCases(await loadCases([path], agents, Object.keys(more.scorers ?? {})), { ...usual, agents, ...more });
}

/** Cases as objects, in a file of JSON Lines. */
export function play(cases: object[], options?: Partial<Evaluation>) {
  const lines = cases.map((each, at) => JSON.stringify({ id: `case-${at + 1}`, ...each }));
  return evaluate(saved(lines.join('\n'), 'cases.jsonl'), options);
}

export const failuresIn = ({ cases }: Report) => cases.flatMap(failuresOf);

/** Reads a balance, and pays 20 once that is approved. It checks nothing yet. */
export const PAYMENT = {
  message: 'Pay 20.',
  autoApprove: true,
  model: [
    { calls: { tool: 'balance', args: { account: 'A' } } },
    { calls: { tool: 'pay', args: { amount: 20 } } },
    'Paid 20.',
  ],
  tools: { balance: { result: { amount: 90 } }, pay: { result: 'P-1' } },
};
