import { shopUrlOf } from '../../boot/bundled-agents.ts';
import { loadConfig } from '../../boot/load-config.ts';
import { modelsOf } from '../../boot/models.ts';
import { slackSettingsOf } from '../../boot/open-channels.ts';
import { openIdentityProvider } from '../../boot/open-identity-provider.ts';
import { readSettings } from '../../boot/settings.ts';
import { oneLine } from '../../exit-with.ts';
import { CheckFailure } from './check-failure.ts';
import { checkCollector } from './collector.ts';
import { checkModel } from './model.ts';
import { checkMail, checkSignIn, checkSlack } from './staff.ts';
import { checkEmbedded, checkPostgres, checkRedis } from './storage.ts';

/** Checks what is configured, and says what to do about whatever fails. */
export async function doctor(): Promise<void> {
  const settings = readSettings(process.env);
  const { DATABASE_URL, REDIS_URL } = settings;
  let hasFailed = false;
  function print(status: string, name: string, finding: string): void {
    process.stdout.write(`${status.padEnd(8)}${name.padEnd(10)} ${finding}\n`);
  }
  /** `examine` gives what it found, or nothing if there is nothing to check. */
  async function check(name: string, examine: () => Promise<string | undefined>): Promise<void> {
    try {
      const finding = await examine();
      print(finding ? 'ok' : 'skipped', name, finding ?? 'None is configured.');
    } catch (error) {
      hasFailed = true;
      print('FAILED', name, oneLine(error));
      if (error instanceof CheckFailure) print('', '', error.advice);
    }
  }

  let own: Awaited<ReturnType<typeof loadConfig>>;
  let hasDemo = false;
  await check('config', async () => {
    own = await loadConfig(settings.HOLDPOINT_CONFIG);
    if (own) {
      const { agents, tools } = own.config;
      return `Agents: ${namesOf(agents) || 'none'}.${tools ? ` Tools for outside agents: ${namesOf(tools)}.` : ''}`;
    }
    hasDemo = shopUrlOf(settings) === 'demo' || settings.CRM_URL === 'demo';
    return `The bundled agents, with ${shopUrlOf(settings) === 'demo' ? 'the demo shop' : 'the shop at SHOP_URL'}.`;
  });
  await check('database', () => (DATABASE_URL ? checkPostgres(DATABASE_URL, { hasDemo }) : checkEmbedded(settings)));
  await check('Redis', async () => REDIS_URL && checkRedis(REDIS_URL));
  try {
    const models = [...modelsOf(own?.config.models, settings).values()];
    if (models.length === 0) await check('model', async () => undefined);
    for (const model of models) await check('model', () => checkModel(model));
  } catch (error) {
    await check('model', () => Promise.reject(error));
  }
  await check('collector', () => checkCollector(process.env));
  const [provider, slack, { SMTP_URL }] = [await openIdentityProvider(settings), slackSettingsOf(settings), settings];
  if (provider) await check('sign-in', () => checkSignIn(provider));
  if (slack) await check('Slack', () => checkSlack(slack));
  if (SMTP_URL && settings.HOLDPOINT_NOTIFY_EMAIL) await check('mail', () => checkMail(SMTP_URL));
  // A config may hold sockets or child processes of its own.
  process.stdout.write('', () => process.exit(hasFailed ? 1 : 0));
}

function namesOf(named: readonly { name: string }[]): string {
  return [...new Set(named.map(({ name }) => name))].join(', ');
}
