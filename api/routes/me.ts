import { z } from 'zod';
import { roleSchema } from '../../runtime/access/roles.ts';
import { permissionsOf, type Permission } from '../auth/principal.ts';
import { route, type Route } from '../route.ts';

/** What the person who started the server chose, where the dashboard should say so. */
export interface Installation {
  version: string;
  /** The bundled agents talk to the demo shop. */
  hasDemoShop: boolean;
  traceUrl: string | null;
}

const meSchema = z.object({
  name: z.string(),
  tenant: z.string(),
  role: roleSchema,
  groups: z.array(z.string()),
  isUnverified: z.boolean().describe('People here sign in, and your key does not prove who you are.'),
  permissions: z.array(z.string() as z.ZodType<Permission>),
  server: z.object({
    version: z.string(),
    models: z.array(z.string()).describe('With none, the after-sales agent reads messages by rules.'),
    hasDemoShop: z.boolean(),
    traceUrl: z.string().nullable().describe("Where to see a run's trace, with `{traceId}` in place of its id."),
  }),
});

export type Me = z.infer<typeof meSchema>;

export function meRoute(installation: Installation): Route {
  return route({
    method: 'get',
    path: '/v1/me',
    name: 'getMe',
    summary: 'Read who you are, what you may do, and how the server is set up.',
    needs: 'read',
    result: meSchema,
    async handle({ runtime, caller }) {
      const { name, tenant, role, groups = [], isUnverified = false } = caller;
      return {
        name,
        tenant,
        role: roleSchema.parse(role),
        groups: [...groups],
        isUnverified,
        permissions: permissionsOf(caller),
        server: { ...installation, models: [...runtime.models.keys()] },
      };
    },
  });
}
