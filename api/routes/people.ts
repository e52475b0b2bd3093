import {
  listPeople,
  peopleFilterSchema,
  personSchema,
  removalSchema,
  removePerson,
  tenantQuerySchema,
} from '../../runtime/access/people.ts';
import { pageOf } from '../../runtime/requests/paging.ts';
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
    summary: "End all of one person's keys and sessions.",
    needs: 'administer',
    query: tenantQuerySchema,
    result: removalSchema,
    handle: ({ runtime, caller, params, query }) => removePerson(runtime, caller, params.name, query.tenant),
  }),
];
