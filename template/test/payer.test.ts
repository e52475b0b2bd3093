import assert from 'node:assert/strict';
import { test } from 'node:test';
import { testKit } from 'holdpoint/testing';
import { payer } from '../agents/payer.ts';

const input = { invoice: 'A1', amount: 500 };
// A fake takes the place of the tool's `run`, so a test never reaches your bank. The approval gate stays.
const tools = { pay: () => 'a receipt' };

await test('pays only once it is approved', async () => {
  const run = await testKit(payer, { tools }).run({ input });
  assert.deepEqual(run.waitingFor, ['approval']);
  assert.equal(run.calls.length, 0);

  await run.approve();
  assert.deepEqual(run.output, { ...input, outcome: 'paid', receipt: 'a receipt' });
  assert.equal(run.calls.length, 1);
});

await test('pays nothing if it is rejected', async () => {
  const run = await testKit(payer, { tools }).run({ input });
  await run.reject();
  assert.equal(run.output.outcome, 'rejected');
  assert.equal(run.calls.length, 0);
});
