import { afterAll, expect, test } from '@jest/globals';
import { clientOf } from '../../support/client.ts';
import { spawnHoldpoint } from '../../support/holdpoint-process.ts';
import { startStack } from '../../support/stack.ts';
import { embeddedStorage } from '../../support/storage.ts';

const storage = await embeddedStorage();
afterAll(() => storage.remove());

async function keys(...args: string[]) {
  const { exited, output } = spawnHoldpoint(['keys', ...args], storage.env);
  return { ...(await exited), ...output };
}

test('makes, lists and revokes keys from the command line', async () => {
  const kept = JSON.parse((await keys('create', '--name', 'billing', '--role', 'client', '--tenant', 'acme')).stdout);
  const revoked = JSON.parse((await keys('create', '--name', 'old', '--role', 'viewer')).stdout);
  expect((await keys('revoke', revoked.id)).code).toBe(0);
  const { key: _secret, ...listed } = kept;
  expect(JSON.parse((await keys('list', '--tenant', 'acme')).stdout)).toEqual(listed);
  expect(await keys('create', '--name', 'x', '--role', 'king')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('role'),
  });
  expect(await keys('create', '--name', 'x', '--role', 'client', '--tenant', 'Acme')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('another spelling of "acme"'),
  });

  const stack = await startStack({ storage });
  const statuses = await Promise.all(
    [kept, revoked].map(async ({ key }) => (await clientOf(stack.url, key).send('GET', '/v1/runs')).status),
  );
  await stack.stop();
  expect(statuses).toEqual([200, 401]);
}, 120_000);
