import { z } from 'zod';
import { route, type Route } from '../route.ts';

export const PREFIX = '/langgraph';

type Endpoint<Path extends string, Query, Body, Headers> = Pick<
  Route<Path, Query, Body, Headers>,
  'method' | 'path' | 'needs' | 'actsOn' | 'query' | 'body' | 'headers' | 'handle'
> & {
  /** Opens it to end users. It must then show everything through a `Presenter`. */
  isForUsers?: true;
  /** The handler writes the response itself. */
  writes?: true;
};

/** A route under /langgraph. The OpenAPI document leaves these out, since the API is not ours to describe. */
export function endpoint<const Path extends string, Query, Body, Headers>({
  path,
  isForUsers,
  writes,
  ...declared
}: Endpoint<Path, Query, Body, Headers>): Route {
  return route<Path, Query, Body, Headers, unknown>({
    ...declared,
    path: `${PREFIX}${path}` as Path,
    name: path,
    summary: '',
    result: writes ? '*/*' : z.unknown(),
    forUser: isForUsers && ((shown) => shown),
  });
}
