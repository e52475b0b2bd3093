import { expect, test } from '@jest/globals';
import { readSettings } from '../../cli/settings.ts';

test.each([
  ['HOLDPOINT_AUDIT_SECERT', 'HOLDPOINT_AUDIT_SECRET'],
  ['HOLDPOINT_RETENTION_DAY', 'HOLDPOINT_RETENTION_DAYS'],
  ['HOLDPONT_CORS_ORIGINS', 'HOLDPOINT_CORS_ORIGINS'],
])('refuses %s, which would leave %s unset', (typed, meant) => {
  expect(() => readSettings({ [typed]: '7' })).toThrow(`${typed} is not a setting. Did you mean "${meant}"?`);
});

test("lets other programs' variables be", () => {
  const others = { HOLDPOINT_PORT: 'tcp://holdpoint:80', HOLDPOINT_KEY: 'k', PORTS: '1', HOLDPOINT_ADMIN_KEY2: 'b' };
  expect(readSettings({ ...others, HOLDPOINT_ADMIN_KEY: 'a' }).HOLDPOINT_ADMIN_KEY).toBe('a');
});
