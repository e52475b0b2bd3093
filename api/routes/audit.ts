import { auditFilterSchema, auditRecordSchema, listAudit } from '../../runtime/views/audit.ts';
import { pageOf } from '../../runtime/views/page.ts';
import { route } from '../route.ts';

export const auditRoutes = [
  route({
    method: 'get',
    path: '/v1/audit',
    name: 'listAuditRecords',
    summary: 'List audit records, oldest first.',
    needs: 'inspect',
    query: auditFilterSchema,
    result: pageOf(auditRecordSchema),
    handle: ({ runtime, caller, query }) => listAudit(runtime, caller, query),
  }),
];
