import { setSuspended } from '../../runtime/allowances/allowance-rows.ts';
import { allowanceSchema, listAllowances, readAllowance } from '../../runtime/allowances/view.ts';
import { offsetPaging, pageOf, sliceOf } from '../../runtime/requests/paging.ts';
import type { Permission } from '../auth/principal.ts';
import { route, type Route } from '../route.ts';

function switchRoute(action: 'suspend' | 'resume', needs: Permission, summary: string): Route {
  return route({
    method: 'post',
    path: `/v1/allowances/:tool/${action}`,
    name: `${action}Allowance`,
    summary,
    needs,
    result: allowanceSchema,
    async handle({ runtime, caller, params }) {
      const { tool } = await readAllowance(runtime, caller, params.tool);
      await runtime.writer.transaction('upkeep', (write) => setSuspended(write, caller, tool, action === 'suspend'));
      return readAllowance(runtime, caller, tool);
    },
  });
}

export const allowanceRoutes = [
  route({
    method: 'get',
    path: '/v1/allowances',
    name: 'listAllowances',
    summary: 'List the allowances that tools declare, with how much of each is used.',
    needs: 'inspect',
    query: offsetPaging,
    result: pageOf(allowanceSchema),
    handle: async ({ runtime, caller, query }) => sliceOf(await listAllowances(runtime, caller), query),
  }),
  // Any approver may stop payments that need no person. Starting them again takes an admin.
  switchRoute('suspend', 'decide', 'Make every call of the tool ask as usual, from now on.'),
  switchRoute('resume', 'administer', 'Let the allowance pass small sums again.'),
];
