/** Checks of how staff sign in and are told. None of them sends a message. */
import type { IdentityProvider } from '../../../runtime/access/identity-provider.ts';
import type { SlackSettings } from '../../../runtime/notifications/slack/api.ts';
import { CheckFailure, TIMEOUT_MS } from './check-failure.ts';

const failWith =
  (advice: string) =>
  (error: unknown): never => {
    throw new CheckFailure(error, advice);
  };

export async function checkSignIn(provider: IdentityProvider): Promise<string> {
  const { url } = await provider
    .begin()
    .catch(failWith('HOLDPOINT_OIDC_ISSUER must be the "issuer" that the provider publishes.'));
  return `${url.host} answers. It must allow the redirect URI ${url.searchParams.get('redirect_uri')}.`;
}

export async function checkSlack(settings: SlackSettings): Promise<string> {
  const { botClient } = await import('../../../runtime/notifications/slack/api.ts');
  const clientWith = (botToken: string): ReturnType<typeof botClient> =>
    botClient({ ...settings, botToken }, AbortSignal.timeout(TIMEOUT_MS));
  const { team, user } = await clientWith(settings.botToken)
    .auth.test()
    .catch(failWith('SLACK_BOT_TOKEN must be the app’s bot token, "xoxb-…".'));
  await clientWith(settings.appToken)
    .apps.connections.open()
    .catch(failWith('SLACK_APP_TOKEN must be an app-level token, "xapp-…", with the scope connections:write.'));
  return `Both tokens work, as @${user} in ${team}. It must be a member of ${settings.channel}.`;
}

export async function checkMail(url: string): Promise<string> {
  const { createTransport } = await import('nodemailer');
  await createTransport({ url, connectionTimeout: TIMEOUT_MS, greetingTimeout: TIMEOUT_MS, socketTimeout: TIMEOUT_MS })
    .verify()
    .catch(failWith('Check the host, port, user and password in SMTP_URL.'));
  return 'The mail server lets Holdpoint in.';
}
