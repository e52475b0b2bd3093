import { expect, test } from '@jest/globals';
import { readSettings } from '../../../cli/boot/settings.ts';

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

test('refuses a JWKS with no audience, which would take the tokens of every app of that provider', () => {
  const jwks = { HOLDPOINT_JWT_JWKS_URL: 'http://127.0.0.1/keys' };
  for (const HOLDPOINT_JWT_AUDIENCE of [undefined, ' '])
    expect(() => readSettings({ ...jwks, HOLDPOINT_JWT_AUDIENCE })).toThrow('Set HOLDPOINT_JWT_AUDIENCE');
  expect(readSettings({ ...jwks, HOLDPOINT_JWT_AUDIENCE: 'shop' })).toMatchObject(jwks);
});

const SIGN_IN = {
  HOLDPOINT_PUBLIC_URL: 'HTTPS://Holdpoint.example.com/',
  HOLDPOINT_OIDC_ISSUER: 'https://id.example.com/realms/a/.well-known/openid-configuration',
  HOLDPOINT_OIDC_CLIENT_ID: 'id',
  HOLDPOINT_OIDC_CLIENT_SECRET: 'secret',
  HOLDPOINT_OIDC_ROLES: 'Support Desk = Approver, cn=ops=admin,',
};

test('reads the sign-in settings as people type them', () => {
  expect(readSettings(SIGN_IN)).toMatchObject({
    HOLDPOINT_PUBLIC_URL: 'https://holdpoint.example.com',
    HOLDPOINT_OIDC_ISSUER: 'https://id.example.com/realms/a',
    HOLDPOINT_OIDC_ROLES: [
      ['Support Desk', 'approver'],
      ['cn=ops', 'admin'],
    ],
  });
});

test.each([
  ['HOLDPOINT_PUBLIC_URL', '', 'HOLDPOINT_OIDC_ISSUER needs HOLDPOINT_PUBLIC_URL too.'],
  ['HOLDPOINT_PUBLIC_URL', 'https://example.com/holdpoint', 'must be an origin'],
  ['HOLDPOINT_OIDC_ISSUER', 'http://127.0.0.1.example.com', 'only on loopback'],
  ['HOLDPOINT_OIDC_ROLES', 'support=aprover', 'HOLDPOINT_OIDC_ROLES must be a list such as'],
  ['HOLDPOINT_OIDC_ROLES', 'admin', 'HOLDPOINT_OIDC_ROLES must be a list such as'],
  ['SLACK_CHANNEL', 'C1', 'SLACK_CHANNEL needs SLACK_APP_TOKEN, SLACK_BOT_TOKEN too.'],
  ['HOLDPOINT_NOTIFY_EMAIL', 'desk@example.com', 'needs SMTP_URL, SMTP_FROM too.'],
  ['HOLDPOINT_NOTIFY_EMAIL', 'Desk <desk@example.com>', 'must be a list of bare addresses'],
])('refuses %s=%s', (name, value, message) => {
  expect(() => readSettings({ ...SIGN_IN, [name]: value })).toThrow(message);
});
