import { expect, test } from '@jest/globals';
import { createKey } from '../../../runtime/access/key-rows.ts';
import { endUser, JWT_SECRET, personWith } from '../../support/people.ts';
import { lineAgent } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';

const stack = useStack({
  env: { HOLDPOINT_JWT_SECRET: JWT_SECRET },
  config: { agents: [lineAgent('quick', { work: () => {} })] },
});

const keyIn = (tenant: string) => stack.send('POST', '/v1/keys', { name: 'app', role: 'client', tenant });
const tokenIn = async (tenant: string) => (await endUser(stack, 'ann', tenant)).send('GET', '/v1/runs');

test.each([
  ['a key', 'acme', 'Acme', keyIn],
  ['a token', 'Globex-EU', 'globex_eu', tokenIn],
  ['the operator', 'default', 'Default', async () => {}],
])('refuses a second spelling of a tenant that %s brought into use', async (_how, first, second, use) => {
  await use(first);
  const detail = expect.stringContaining(`"${first}"`);
  expect((await keyIn(second)).body).toMatchObject({ status: 409, code: 'TENANT_MISSPELT', detail });
  expect((await tokenIn(second)).body).toMatchObject({ status: 401, detail });
  expect([(await keyIn(first)).status, (await tokenIn(first)).status]).toEqual([201, 200]);
});

test('takes one of several spellings that arrive together', async () => {
  const answers = await Promise.all([keyIn('initech'), tokenIn('Initech'), keyIn('INITECH'), tokenIn('IniTech')]);
  expect(answers.filter(({ status }) => status < 300)).toHaveLength(1);
});

test('keeps two spellings that are both in use, and keeps them apart', async () => {
  for (const tenant of ['hooli', 'Hooli'])
    await stack.runtime.writer.transaction('upkeep', (write) =>
      createKey(write, { tenant, name: 'old', role: 'admin' }, 'system'),
    );
  const [lower, upper] = [
    await personWith(stack, 'client', 'a', 'hooli'),
    await personWith(stack, 'client', 'a', 'Hooli'),
  ];
  await lower.run({ agent: 'quick' });
  expect(await upper.list('/v1/runs')).toEqual([]);
  expect([(await tokenIn('hooli')).status, (await tokenIn('Hooli')).status]).toEqual([200, 200]);
  expect((await keyIn('HOOLI')).status).toBe(409);
});
