import type { Channel } from '../../runtime/notifications/channels.ts';
import type { SlackSettings } from '../../runtime/notifications/slack/api.ts';
import type { Settings } from './settings.ts';

export function slackSettingsOf(settings: Settings): SlackSettings | undefined {
  const { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken, SLACK_CHANNEL: channel } = settings;
  return botToken && appToken && channel ? { botToken, appToken, channel, apiUrl: settings.SLACK_API_URL } : undefined;
}

/** Where staff are told that they are needed. The code of each is loaded only if it is set. */
export async function openChannels(settings: Settings): Promise<Channel[]> {
  const { SMTP_URL: url, SMTP_FROM: from, HOLDPOINT_NOTIFY_EMAIL: addresses } = settings;
  const slack = slackSettingsOf(settings);
  const channels: Channel[] = [];
  if (slack) channels.push((await import('../../runtime/notifications/slack/messages.ts')).slackChannel(slack));
  if (url && from && addresses) {
    const { mailChannel } = await import('../../runtime/notifications/mail-channel.ts');
    channels.push(...addresses.map((address) => mailChannel({ url, from }, address)));
  }
  return channels;
}
