import { z } from 'zod';
import {
  dayFilterSchema,
  dayTotalSchema,
  ledgerFilterSchema,
  ledgerSearchSchema,
  listPayments,
  paymentSchema,
  totalsByDay,
} from '../../runtime/ledger/view.ts';
import { allPages, pageOf } from '../../runtime/requests/paging.ts';
import { csvOf, download } from '../download.ts';
import { route } from '../route.ts';

const CSV = csvOf(Object.keys(paymentSchema.shape));

export const ledgerRoutes = [
  route({
    method: 'get',
    path: '/v1/ledger',
    name: 'listPayments',
    summary: 'List the calls that sent a sum, or may have, newest first.',
    needs: 'inspect',
    query: ledgerFilterSchema,
    result: pageOf(paymentSchema),
    handle: ({ runtime, caller, query }) => listPayments(runtime, caller, query),
  }),
  route({
    method: 'get',
    path: '/v1/ledger/days',
    name: 'listLedgerDays',
    summary: 'Add the ledger up by day, currency, tool and status.',
    needs: 'inspect',
    query: dayFilterSchema,
    result: z.object({ data: z.array(dayTotalSchema) }),
    handle: async ({ runtime, caller, query }) => ({ data: await totalsByDay(runtime, caller, query) }),
  }),
  route({
    method: 'get',
    path: '/v1/ledger/export.csv',
    name: 'exportLedgerAsCsv',
    summary: 'Download every payment that a search finds, as a .csv file.',
    needs: 'inspect',
    query: ledgerSearchSchema,
    result: CSV.mediaType,
    handle(context) {
      const { runtime, caller, query } = context;
      const pages = allPages(async (place) => {
        const page = await listPayments(runtime, caller, { ...query, ...place });
        return { ...page, data: page.data.map((each) => ({ ...each, approvedBy: each.approvedBy.join(', ') })) };
      });
      return download(context, 'ledger', CSV, pages);
    },
  }),
];
