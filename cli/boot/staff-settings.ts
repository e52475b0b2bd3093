/** The settings for how staff sign in, and where they are told that they are needed. */
import { z } from 'zod';
import { STAFF_ROLES } from '../../runtime/access/roles.ts';

const ROLES = 'must be a list such as support=approver,platform=admin, with the roles viewer, approver and admin';

const rolePair = z
  .string()
  .transform((pair) => [
    pair.slice(0, Math.max(0, pair.lastIndexOf('='))).trim(),
    pair.split('=').at(-1)?.trim().toLowerCase(),
  ])
  .pipe(z.tuple([z.string().min(1, ROLES), z.enum(STAFF_ROLES, ROLES)]));

export const staffSettings = z.object({
  HOLDPOINT_PUBLIC_URL: z
    .string()
    .refine(
      (given) => /^https?:\/\/[^/?#@]+\/?$/i.test(given) && URL.canParse(given),
      'must be an origin with no path, such as https://holdpoint.example.com',
    )
    .transform((given) => new URL(given).origin)
    .optional(),
  HOLDPOINT_OIDC_ISSUER: z
    .string()
    .refine((given) => {
      const { protocol, hostname = '' } = URL.parse(given) ?? {};
      return protocol === 'https:' || (protocol === 'http:' && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname));
    }, 'must be an https URL. Plain http is allowed only on loopback')
    .transform((given) => new URL(given.replace(/\/\.well-known\/openid-configuration$/, '')).href)
    .optional(),
  HOLDPOINT_OIDC_CLIENT_ID: z.string().optional(),
  HOLDPOINT_OIDC_CLIENT_SECRET: z.string().optional(),
  HOLDPOINT_OIDC_ROLES: z
    .string()
    .transform((list) => list.split(',').filter((pair) => pair.trim()))
    .refine((pairs) => pairs.length > 0 && pairs.every((pair) => rolePair.safeParse(pair).success), ROLES)
    .pipe(z.array(rolePair))
    .optional(),
  HOLDPOINT_OIDC_GROUPS_CLAIM: z.string().default('groups'),
  HOLDPOINT_OIDC_PARAMETERS: z.string().optional(),
  HOLDPOINT_NOTIFY_EMAIL: z
    .string()
    .transform((list) => [...new Set(list.match(/[^\s,;]+/g))])
    .refine(
      (list) => list.length > 0 && list.every((address) => z.regexes.html5Email.test(address)),
      'must be a list of bare addresses, such as desk@example.com,lead@example.com',
    )
    .optional(),
  HOLDPOINT_NOTIFY_LANGUAGE: z
    .string()
    .transform((tag) => tag.toLowerCase().split(/[-_]/)[0])
    .pipe(z.enum(['en', 'zh'], 'must be en or zh'))
    .optional(),
  SLACK_BOT_TOKEN: z.string().optional(),
  SLACK_APP_TOKEN: z.string().optional(),
  SLACK_CHANNEL: z.string().optional(),
  SLACK_API_URL: z.url({ protocol: /^https?$/, error: 'must be a URL such as https://slack.com/api/' }).optional(),
});

type StaffSettings = z.infer<typeof staffSettings> & Partial<Record<'SMTP_URL' | 'SMTP_FROM', string | undefined>>;
type Name = keyof StaffSettings;

/** Any of the first names needs all of the first and the second. */
const TOGETHER: [Name[], Name[]][] = [
  [
    ['HOLDPOINT_OIDC_ISSUER', 'HOLDPOINT_OIDC_CLIENT_ID', 'HOLDPOINT_OIDC_CLIENT_SECRET', 'HOLDPOINT_OIDC_ROLES'],
    ['HOLDPOINT_PUBLIC_URL'],
  ],
  [['HOLDPOINT_NOTIFY_EMAIL'], ['SMTP_URL', 'SMTP_FROM', 'HOLDPOINT_PUBLIC_URL']],
  // A bot token alone may be for a tool of the user's own.
  [['SLACK_APP_TOKEN', 'SLACK_CHANNEL'], ['SLACK_BOT_TOKEN']],
];

/** Half a setup would be off without a word. */
export function checkStaffSettings(given: StaffSettings, context: z.RefinementCtx): void {
  for (const [names, needed] of TOGETHER) {
    const set = names.find((name) => given[name]);
    const missing = [...names, ...needed].filter((name) => !given[name]);
    if (set && missing.length > 0) context.addIssue(`${set} needs ${missing.join(', ')} too`);
  }
}
