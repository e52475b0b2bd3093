import { CLOSED, type Breaker } from '../../engine/guards/breaker.ts';
import { changeBreaker } from '../../runtime/guards/admit.ts';
import { breakerSchema, listBreakers, readBreaker } from '../../runtime/guards/view.ts';
import { offsetPaging, pageOf, sliceOf } from '../../runtime/requests/paging.ts';
import { route, type Route } from '../route.ts';

function setBreakerRoute(action: 'open' | 'reset', summary: string, breaker: Breaker): Route {
  return route({
    method: 'post',
    path: `/v1/breakers/:name/${action}`,
    name: `${action}Breaker`,
    summary,
    needs: 'operate',
    result: breakerSchema,
    async handle({ runtime, caller, params }) {
      const { name } = await readBreaker(runtime, params.name);
      await runtime.writer.transaction('upkeep', (write) => changeBreaker(write, name, caller.actor, () => breaker));
      return readBreaker(runtime, name);
    },
  });
}

export const breakerRoutes = [
  route({
    method: 'get',
    path: '/v1/breakers',
    name: 'listBreakers',
    summary: 'List the circuit breakers that the config declares.',
    needs: 'operate',
    query: offsetPaging,
    result: pageOf(breakerSchema),
    handle: async ({ runtime, query }) => sliceOf(await listBreakers(runtime), query),
  }),
  setBreakerRoute('open', 'Open a breaker until it is reset.', { ...CLOSED, isForced: true }),
  setBreakerRoute('reset', 'Close a breaker, and forget its failures.', CLOSED),
];
