import { z } from 'zod';
import { headText, verificationSchema, verifyAudit } from '../../runtime/audit/verify.ts';
import {
  auditFilterSchema,
  auditRecordSchema,
  auditSearchSchema,
  countAudit,
  listAudit,
} from '../../runtime/audit/view.ts';
import { allPages, pageOf } from '../../runtime/requests/paging.ts';
import { permissionsOf } from '../auth/principal.ts';
import { csvOf, download, JSON_LINES, type Format } from '../download.ts';
import { route, type Route } from '../route.ts';

function exportRoute(name: string, format: Format): Route {
  const { extension, mediaType } = format;
  return route({
    method: 'get',
    path: `/v1/audit/export.${extension}`,
    name: `exportAuditAs${name}`,
    summary: `Download every audit record that a search finds, as a .${extension} file.`,
    needs: 'inspect',
    query: auditSearchSchema,
    result: mediaType,
    handle(context) {
      const { runtime, caller, query } = context;
      return download(
        context,
        'audit',
        format,
        allPages((place) => listAudit(runtime, caller, { ...query, ...place })),
      );
    },
  });
}

export const auditRoutes = [
  route({
    method: 'get',
    path: '/v1/audit',
    name: 'listAuditRecords',
    summary: 'Search the audit trail.',
    needs: 'inspect',
    query: auditFilterSchema,
    result: pageOf(auditRecordSchema),
    handle: ({ runtime, caller, query }) => listAudit(runtime, caller, query),
  }),
  route({
    method: 'get',
    path: '/v1/audit/count',
    name: 'countAuditRecords',
    summary: 'Count the audit records that a search finds.',
    needs: 'inspect',
    query: auditSearchSchema,
    result: z.object({ count: z.int() }),
    handle: async ({ runtime, caller, query }) => ({ count: await countAudit(runtime, caller, query) }),
  }),
  exportRoute('JsonLines', JSON_LINES),
  exportRoute('Csv', csvOf(Object.keys(auditRecordSchema.shape))),
  route({
    method: 'get',
    path: '/v1/audit/verification',
    name: 'verifyAudit',
    summary:
      'Check the audit chain. Only an operator is told of other tenants’ records. A fault is an answer with `ok: false`, not an error.',
    needs: 'inspect',
    query: z.strictObject({ head: headText.optional().describe('From an earlier verification.') }),
    result: verificationSchema,
    handle({ runtime, limits, caller, query, signal }) {
      const tenant = permissionsOf(caller).includes('operate') ? undefined : caller.tenant;
      const options = { secret: runtime.auditSecret, head: query.head, tenant, signal };
      return limits.verifyInTurn(() => verifyAudit(runtime.db, options));
    },
  }),
];
