import { resolve } from 'node:path';
import { z } from 'zod';
import { didYouMean } from '../../graph/suggest.ts';
import { shopSettings } from './shop-settings.ts';
import { checkStaffSettings, staffSettings } from './staff-settings.ts';

const whole = (min: number, max: number): z.ZodCoercedNumber => {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number({ error }).int({ error }).min(min, { error }).max(max, { error });
};
const url = (protocol: RegExp, example: string): z.ZodURL =>
  z.url({ protocol, error: `must be a URL such as ${example}` });
const days = (error: string): z.ZodCoercedNumber => z.coerce.number({ error }).positive(error).max(36_500, error);
const DAYS = 'must be a number of days above 0 and up to 36500. Leave it out to keep threads for ever';
const webUrl = url(/^https?$/, 'https://example.com/v1');
/** Paths are added to its end, and an error may quote it. */
const baseUrl = webUrl.regex(/^[^/]*\/\/[^@/?#]*(\/[^?#]*)?$/, 'must have no password, "?" or "#" in it');

/** A browser names an origin in one way only, so what was typed is brought to that. */
const origins = z
  .string()
  .transform((list) => list.split(/[\s,]+/).filter(Boolean))
  .refine(
    (list) => list.every((each) => each === '*' || (/^https?:\/\/[^/*?#@]+\/?$/i.test(each) && URL.canParse(each))),
    'must be * or a list of origins with no path, such as https://app.example.com,http://localhost:5173',
  )
  .transform((list) => list.map((each) => (each === '*' ? each : new URL(each).origin)));

/** An unencoded "/", "?" or "#" ends the host early, and a part of the password would be taken for the host. */
const serverUrl = z
  .string()
  .refine(
    (given) => !/#|^[^/]*\/\/[^/?]*[/?][^=]*@/.test(given),
    'has a password that must be percent-encoded: "#" as %23, "/" as %2F, "?" as %3F and "%" as %25',
  );

export const settingsSchema = z
  .object({
    HOST: z.string().default('127.0.0.1'),
    PORT: whole(0, 65_535).optional(),
    DATABASE_URL: serverUrl
      .regex(/^postgres(ql)?:\/\//, 'must be a URL such as postgresql://user:password@host/database')
      .optional(),
    REDIS_URL: serverUrl
      .refine((given) => !/%(?![\da-f]{2})/i.test(given), 'has a "%" that must be written as %25')
      .pipe(url(/^rediss?$/, 'redis://host:6379'))
      .optional(),
    HOLDPOINT_DATA_DIR: z
      .string()
      .default('.holdpoint')
      .transform((path) => resolve(path)),
    HOLDPOINT_ADMIN_KEY: z
      .string()
      .regex(/^[!-~]+$/, 'must be printable ASCII with no spaces')
      .optional(),
    HOLDPOINT_AUDIT_SECRET: z.string().optional(),
    HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS: z.stringbool('must be true or false').default(false),
    HOLDPOINT_METRICS_TOKEN: z.string().optional(),
    HOLDPOINT_CONFIG: z.string().optional(),
    HOLDPOINT_CONCURRENCY: whole(1, 100_000).default(50),
    HOLDPOINT_LEASE_MS: whole(100, 3_600_000).default(30_000),
    HOLDPOINT_POOL_SIZE: whole(1, 1000).default(10),
    HOLDPOINT_RETENTION_DAYS: days(DAYS).optional(),
    HOLDPOINT_EVENT_DAYS: days('must be a number of days above 0 and up to 36500').optional(),
    HOLDPOINT_REVISION: z.string().max(200, 'must have at most 200 characters').optional(),
    HOLDPOINT_LOG_LEVEL: z
      .enum(['debug', 'info', 'warn', 'error', 'silent'], 'must be debug, info, warn, error or silent')
      .default('info'),
    HOLDPOINT_TRACE_URL: url(/^https?$/, 'http://127.0.0.1:16686/trace/{traceId}')
      .includes('{traceId}', 'must contain {traceId}')
      .optional(),
    HOLDPOINT_CORS_ORIGINS: origins.default([]),
    HOLDPOINT_JWT_SECRET: z.string().min(32, 'must have at least 32 characters').optional(),
    HOLDPOINT_JWT_JWKS_URL: webUrl.optional(),
    HOLDPOINT_JWT_ISSUER: z.string().optional(),
    HOLDPOINT_JWT_AUDIENCE: z.string().optional(),
    HOLDPOINT_REQUESTS_PER_MINUTE: whole(1, 1e9).default(120_000),
    HOLDPOINT_USER_REQUESTS_PER_MINUTE: whole(1, 1e9).default(600),
    HOLDPOINT_MAX_STREAMS: whole(1, 1e9).default(5000),
    HOLDPOINT_MAX_QUEUED_RUNS: whole(1, 1e9).default(100_000),
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: z.stringbool('must be true or false').default(false),
    OPENAI_API_KEY: z.string().optional(),
    OPENAI_BASE_URL: webUrl.optional(),
    OPENAI_MODEL: z.string().optional(),
    OPENAI_EMBEDDING_MODEL: z.string().optional(),
    ...staffSettings.shape,
    ...shopSettings.shape,
    CRM_URL: z
      .string()
      .refine(
        (value) => value === 'demo' || baseUrl.safeParse(value).success,
        'must be "demo", or an http(s) URL with no password, "?" or "#" in it',
      )
      .optional(),
    CRM_TOKEN: z.string().optional(),
    NEWS_URL: baseUrl.optional(),
    NEWS_TOKEN: z.string().optional(),
    SMTP_URL: z
      .url({
        protocol: /^smtps?$/,
        hostname: /./,
        error: 'must be a URL such as smtps://user:password@mail.example.com',
      })
      .optional(),
    SMTP_FROM: z.string().includes('@', 'must be an address such as Sales <sales@example.com>').optional(),
    OPEN_METEO_GEOCODING_URL: baseUrl.optional(),
    OPEN_METEO_FORECAST_URL: baseUrl.optional(),
    OPEN_METEO_API_KEY: z.string().optional(),
    QUOTES_URL: baseUrl.optional(),
    QUOTES_TOKEN: z.string().optional(),
  })
  .superRefine(checkStaffSettings)
  .refine(
    (given) => !given.HOLDPOINT_JWT_SECRET || !given.HOLDPOINT_JWT_JWKS_URL,
    'Set HOLDPOINT_JWT_SECRET or HOLDPOINT_JWT_JWKS_URL, not both',
  )
  .refine(
    (given) => !given.HOLDPOINT_JWT_JWKS_URL || given.HOLDPOINT_JWT_AUDIENCE,
    'HOLDPOINT_JWT_JWKS_URL needs an audience, or a token that your provider signed for any other app would work here. Set HOLDPOINT_JWT_AUDIENCE to the "aud" of the tokens that are meant for Holdpoint',
  )
  .refine(
    ({ DATABASE_URL, REDIS_URL }) => !DATABASE_URL === !REDIS_URL,
    'Set both DATABASE_URL and REDIS_URL, or neither',
  );

export type Settings = z.infer<typeof settingsSchema>;
export type Environment = Record<string, string | undefined>;

/** An empty value is no value, as Compose and `.env` files leave it. An error never quotes one, since it may be a secret. */
export function readSettings(env: Environment): Settings {
  const given = Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  const values: Environment = Object.fromEntries(given);
  refuseMisspeltNames(Object.keys(values));
  const { data, error } = settingsSchema.safeParse(values);
  if (data) return data;
  const [{ path, message }] = error.issues as [z.core.$ZodIssue];
  throw new Error(`${[...path, message].join(' ')}.`);
}

/** A misspelt secret or limit would be off without a word. Other unknown names pass: Kubernetes sets HOLDPOINT_PORT. */
function refuseMisspeltNames(names: string[]): void {
  const unset = Object.keys(settingsSchema.shape).filter(
    (name) => name.startsWith('HOLDPOINT_') && !names.includes(name),
  );
  for (const name of names.filter((each) => !(each in settingsSchema.shape))) {
    const hint = didYouMean(name, unset);
    if (hint) throw new Error(`${name} is not a setting.${hint}`);
  }
}
