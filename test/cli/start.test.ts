import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { RunView } from '../../api/types.ts';
import { clientOf } from '../support/client.ts';
import { followRun } from '../support/events.ts';
import { findProgram } from '../support/find-program.ts';
import { spawnHoldpoint, startHoldpoint, type HoldpointProcess } from '../support/holdpoint-process.ts';
import { embeddedStorage } from '../support/storage.ts';
import { until } from '../support/until.ts';

const storage = await embeddedStorage();
// As on a first start, it makes its own key.
const env = { ...storage.env, HOLDPOINT_ADMIN_KEY: undefined };
const shell = async (line: string) =>
  (await promisify(exec)(line, { env: { PATH: process.env.PATH }, encoding: 'utf8' })).stdout;

/** `npm test` needs only Node, and a slim image has no curl. */
const testWithCurl = findProgram(['curl']) ? test : test.skip;

let holdpoint: HoldpointProcess;
const printed = async (pattern: RegExp) => (await until(() => pattern.exec(holdpoint.output.stdout)))[0];
const admin = async () => clientOf(holdpoint.url, await shell(`echo ${await printed(/\$\(cat .*?\)/)} | tr -d '\\n'`));

beforeAll(async () => void (holdpoint = await startHoldpoint('start', env)));
afterAll(async () => {
  await holdpoint.kill();
  await storage.remove();
});

test('prints a link that signs a browser in, once', async () => {
  const link = await printed(/http:\S+\/sign-in\S+/);
  const follow = async () => (await fetch(link, { redirect: 'manual' })).headers.get('set-cookie')?.split(';')[0];
  const cookie = (await follow()) ?? '';
  expect((await fetch(`${holdpoint.url}/v1/approvals`, { headers: { cookie } })).status).toBe(200);
  expect(await follow()).toBeUndefined();
});

testWithCurl('prints a curl line that asks for a refund', async () => {
  const run = JSON.parse(await shell(await printed(/curl .*/))) as RunView;
  const approval = await (await admin()).pendingApproval(run.output.refundRunId as string);
  expect(approval).toMatchObject({ tool: 'issue_refund', args: { amount: 2000 } });
});

testWithCurl(
  'prints a curl line that names the variable of a given key, if the shell lacks it',
  async () => {
    const other = await embeddedStorage();
    const given = await startHoldpoint('start', other.env);
    try {
      const [line] = await until(() => /curl .*/.exec(given.output.stdout));
      await expect(shell(line)).rejects.toMatchObject({
        stderr: expect.stringContaining('HOLDPOINT_ADMIN_KEY: export'),
      });
      expect(JSON.parse(await shell(`HOLDPOINT_ADMIN_KEY=${given.key}; ${line}`))).toMatchObject({
        agent: 'after-sales',
      });
    } finally {
      await given.kill();
      await other.remove();
    }
  },
  120_000,
);

test('refuses a second process on the same folder, and goes on working', async () => {
  const second = spawnHoldpoint(['start'], env);
  expect((await second.exited).code).toBe(1);
  expect(second.output.stderr).toMatch(/^holdpoint: Another process is using .*\n$/);
  expect((await fetch(`${holdpoint.url}/readyz`)).status).toBe(200);
});

test('exits on SIGTERM with a reader attached, and comes back with its key, its runs and the demo refunds', async () => {
  const refund = (orderId: string) => ({ agent: 'refund', userId: 'demo', input: { orderId } });
  const before = await admin();
  const [paid, open] = await Promise.all([before.run(refund('10086')), before.run(refund('10087'))]);
  await before.decide((await before.pendingApproval(paid.id)).id, 'approve');
  await before.ended(paid.id);
  const events = await followRun(before, open.id);
  await events.hears('status');

  expect(await holdpoint.kill('SIGTERM')).toEqual({ code: 0, signal: null });
  expect([await events.over, holdpoint.output.stderr]).toEqual([true, '']);
  holdpoint = await startHoldpoint('start', env);

  const after = clientOf(holdpoint.url, before.key);
  expect((await after.read(paid.id)).output.outcome).toBe('refunded');
  expect((await after.run(refund('10086'))).output.outcome).toBe('refused');
  await after.decide((await after.pendingApproval(open.id)).id, 'approve');
  expect((await after.ended(open.id)).output.outcome).toBe('refunded');
}, 120_000);
