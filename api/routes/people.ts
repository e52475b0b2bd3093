import {
  listPeople,
  peopleFilterSchema,
  personSchema,
  removalSchema,
  removePerson,
  tenantQuerySchema,
} from '../../runtime/access/people.ts';
import { listRemovedPeople, readmitPerson, removedPersonSchema } from '../../runtime/access/removed-people.ts';
import { offsetPaging, pageOf } from '../../runtime/requests/paging.ts';
import { route } from '../route.ts';

export const peopleRoutes = [
  route({
    method: 'get',
    path: '/v1/people',
    name: 'listPeople',
    summary: "List a tenant's staff by name, each with their keys and sessions.",
    needs: 'administer',
    query: peopleFilterSchema,
    result: pageOf(personSchema),
    handle: ({ runtime, caller, query }) => listPeople(runtime, caller, query),
  }),
  route({
    method: 'delete',
    path: '/v1/people/:name',
    name: 'removePerson',
    summary: "End all of one person's keys and sessions, and keep them from signing in.",
    needs: 'administer',
    query: tenantQuerySchema,
    result: removalSchema,
    handle: ({ runtime, caller, params, query }) => removePerson(runtime, caller, params.name, query.tenant),
  }),
  route({
    method: 'get',
    path: '/v1/removed-people',
    name: 'listRemovedPeople',
    summary: 'List those whose company account an admin has shut out, the latest first.',
    needs: 'operate',
    query: offsetPaging,
    result: pageOf(removedPersonSchema),
    handle: ({ runtime, caller, query }) => listRemovedPeople(runtime, caller, query),
  }),
  route({
    method: 'delete',
    path: '/v1/removed-people/:name',
    name: 'readmitPerson',
    summary: 'Let a removed person sign in again.',
    needs: 'operate',
    result: removedPersonSchema.pick({ name: true }),
    handle: ({ runtime, caller, params }) => readmitPerson(runtime, caller, params.name),
  }),
];
