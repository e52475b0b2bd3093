import { resolutionSchema, resolveEffect } from '../../runtime/calls/resolve-effect.ts';
import { effectFilterSchema, listEffects, placedCallSchema, readCall } from '../../runtime/calls/view.ts';
import { pageOf } from '../../runtime/requests/paging.ts';
import { route } from '../route.ts';

export const callRoutes = [
  route({
    method: 'get',
    path: '/v1/calls/:id',
    name: 'getCall',
    summary: 'Read a call. For a model, `args` is all that it was sent.',
    needs: 'read',
    result: placedCallSchema,
    handle: ({ runtime, caller, params }) => readCall(runtime, caller, params.id),
  }),
  route({
    method: 'get',
    path: '/v1/effects',
    name: 'listEffects',
    summary: 'List calls to tools that change the world. Those with `status=unknown` wait for a person.',
    needs: 'inspect',
    query: effectFilterSchema,
    result: pageOf(placedCallSchema),
    handle: ({ runtime, caller, query }) => listEffects(runtime, caller, query),
  }),
  route({
    method: 'post',
    path: '/v1/effects/:id/resolution',
    name: 'resolveEffect',
    summary: 'Record whether an effect with an unknown outcome happened.',
    needs: 'decide',
    actsOn: 'call',
    body: resolutionSchema,
    result: placedCallSchema,
    async handle({ runtime, caller, params, body }) {
      await resolveEffect(runtime, caller, params.id, body);
      return readCall(runtime, caller, params.id);
    },
  }),
];
