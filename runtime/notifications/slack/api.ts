import { LogLevel, WebClient, type Logger, type WebClientOptions } from '@slack/web-api';

export interface SlackSettings {
  botToken: string;
  appToken: string;
  channel: string;
  apiUrl: string | undefined;
}

const TIMEOUT_MS = 10_000;

/** Slack's clients would write to the console. Each failure also reaches their caller, which reports it. */
export const SILENT: Logger = {
  debug() {},
  info() {},
  warn() {},
  error() {},
  setLevel() {},
  setName() {},
  getLevel: () => LogLevel.ERROR,
};

/** By default a client retries for half an hour, out of sight, and could post a message twice. */
export function clientOptions({ apiUrl }: SlackSettings, signal: AbortSignal): WebClientOptions {
  return {
    slackApiUrl: apiUrl,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: TIMEOUT_MS,
    fetch: (url, init) => fetch(url, { ...init, signal: AbortSignal.any([signal, init?.signal ?? signal]) }),
  };
}

export function botClient(settings: SlackSettings, signal: AbortSignal): WebClient {
  return new WebClient(settings.botToken, { ...clientOptions(settings, signal), logger: SILENT });
}
