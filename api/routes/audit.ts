import { once } from 'node:events';
import { stringify } from 'csv-stringify/sync';
import { z } from 'zod';
import { headText, verificationSchema, verifyAudit } from '../../runtime/audit/verify.ts';
import {
  auditFilterSchema,
  auditPages,
  auditRecordSchema,
  auditSearchSchema,
  listAudit,
  type AuditView,
} from '../../runtime/audit/view.ts';
import { pageOf } from '../../runtime/requests/paging.ts';
import { route, type Route } from '../route.ts';

interface Format {
  name: string;
  extension: string;
  mediaType: string;
  write(records: AuditView[], isFirst: boolean): string;
}

const JSON_LINES: Format = {
  name: 'JsonLines',
  extension: 'jsonl',
  mediaType: 'application/x-ndjson',
  write: (records) => records.map((record) => `${JSON.stringify(record)}\n`).join(''),
};

const CSV: Format = {
  name: 'Csv',
  extension: 'csv',
  mediaType: 'text/csv',
  write: (records, isFirst) =>
    stringify(records, {
      columns: Object.keys(auditRecordSchema.shape),
      header: isFirst,
      // Excel reads UTF-8 only when it is told so.
      bom: isFirst,
      cast: { boolean: String },
      escape_formulas: true,
      // Where the separator is a semicolon or a tab, bare text could otherwise begin a cell of its own.
      quoted_string: true,
    }),
};

function exportRoute(format: Format): Route {
  const { name, extension, mediaType } = format;
  return route({
    method: 'get',
    path: `/v1/audit/export.${extension}`,
    name: `exportAuditAs${name}`,
    summary: `Download every audit record that a search finds, as a .${extension} file.`,
    needs: 'inspect',
    query: auditSearchSchema,
    result: mediaType,
    async handle({ runtime, caller, query, response, signal }) {
      for await (const records of auditPages(runtime, caller, query)) {
        // An export that is cut short must not look complete.
        if (signal.aborted) return void response.destroy();
        const isFirst = !response.headersSent;
        if (isFirst) response.attachment(`audit.${extension}`).type(`${mediaType}; charset=utf-8`);
        if (!response.write(format.write(records, isFirst))) await once(response, 'drain', { signal }).catch(() => {});
      }
      response.end();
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
  exportRoute(JSON_LINES),
  exportRoute(CSV),
  route({
    method: 'get',
    path: '/v1/audit/verification',
    name: 'verifyAudit',
    summary: 'Check the audit chain of all tenants. A fault is an answer with `ok: false`, not an error.',
    needs: 'operate',
    query: z.strictObject({ head: headText.optional().describe('From an earlier verification.') }),
    result: verificationSchema,
    handle: ({ runtime, query }) => verifyAudit(runtime.db, { secret: runtime.auditSecret, head: query.head }),
  }),
];
