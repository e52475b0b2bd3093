import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { startCollector } from '../../support/collector.ts';
import { spawnHoldpoint } from '../../support/holdpoint-process.ts';
import { startIdentityProvider } from '../../support/identity-provider.ts';
import { startModelServer } from '../../support/model-server.ts';
import { useScratchFolders } from '../../support/scratch-folder.ts';
import { startMailServer } from '../../support/services.ts';
import { startSlack } from '../../support/slack.ts';

const newFolder = useScratchFolders();
const [model, collector] = await Promise.all([startModelServer(), startCollector()]);
afterAll(() => Promise.all([model.close(), collector.stop()]));

async function doctor(folder: string, env: Record<string, string>) {
  const { exited, output } = spawnHoldpoint(['doctor'], env, folder);
  return { code: (await exited).code, said: output.stdout + output.stderr };
}

const asEnvFile = (env: object) =>
  `\uFEFF${Object.entries(env)
    .map(([name, value]) => `${name}="${value}" # a note\r\n`)
    .join('')}`;

test('reads a .env saved on Windows, lets the environment win, and finds all well', async () => {
  const folder = newFolder('well');
  await writeFile(join(folder, '.env'), asEnvFile({ ...model.env, ...collector.env }));
  model.play(['OK']);
  const { code, said } = await doctor(folder, { OPENAI_MODEL: 'real', OTEL_TRACES_SAMPLER: 'always_off' });
  expect(said).toMatch(/^ok +config.*\nok +database.*\nskipped +Redis.*\nok +model.*\nok +collector.*\n$/);
  expect(code).toBe(0);
  expect(model.requests).toMatchObject([{ model: 'real', headers: { authorization: 'Bearer test-key' } }]);
  expect(collector.spans).toMatchObject([{ name: 'holdpoint doctor' }]);
  expect(await readdir(folder)).toEqual(['.env']);
});

test('goes on after each failure, says what to do, and exits with 1', async () => {
  const folder = newFolder('ill');
  await writeFile(join(folder, 'holdpoint.config.ts'), 'export default {{');
  // The model's server stands in for something that is no collector.
  const env = {
    ...model.env,
    ...collector.env,
    OTEL_EXPORTER_OTLP_ENDPOINT: model.url,
    HOLDPOINT_DATA_DIR: '.env/data',
  };
  await writeFile(join(folder, '.env'), asEnvFile(env), 'utf16le');
  model.play(() => ({ status: 401, body: { error: { message: 'Bad key test-key' } } }));
  const { code, said } = await doctor(folder, {});
  expect(said).toMatch(/FAILED +config.*holdpoint\.config\.ts:1/);
  expect(said).toMatch(/FAILED +database.*not a folder.*\n +Set HOLDPOINT_DATA_DIR/);
  expect(said).toMatch(/FAILED +model.*401.*\n +Check OPENAI_API_KEY/);
  expect(said).toMatch(/FAILED +collector.*\n +See that the collector is up/);
  expect([code, said.includes('test-key')]).toEqual([1, false]);
});

test('refuses a JWKS with no audience, and says what to set', async () => {
  const { code, said } = await doctor(newFolder('no-audience'), { HOLDPOINT_JWT_JWKS_URL: model.url });
  expect([code, said]).toEqual([1, expect.stringContaining('Set HOLDPOINT_JWT_AUDIENCE')]);
});

test('checks sign-in, Slack and mail where they are set, and sends no message', async () => {
  const [provider, slack, mail] = [await startIdentityProvider(), await startSlack(), await startMailServer()];
  const mailing = { SMTP_URL: mail.url, SMTP_FROM: 'a@example.com', HOLDPOINT_NOTIFY_EMAIL: 'b@example.com' };
  const { said } = await doctor(newFolder('staff'), {
    ...provider.env,
    ...slack.env,
    ...mailing,
    SLACK_APP_TOKEN: 'xapp-old',
  });
  await Promise.all([provider, slack, mail].map(async (each) => each.close()));
  expect(said).toMatch(
    /ok +sign-in.*\/auth\/oidc\/callback.*\nFAILED +Slack.*invalid_auth\n +SLACK_APP_TOKEN.*\nok +mail/,
  );
  expect([slack.messages, mail.mails]).toEqual([[], []]);
});
