// A loopback Shopify that validates and executes each request on the published schema, and charges for it as Shopify does.
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import express, { type RequestHandler } from 'express';
import * as graphql from 'graphql';
import { API_VERSION } from '../../agents/after-sales/shop/shopify/admin-api.ts';
import { publishedSchema } from './schema.ts';
import { openStore } from './store.ts';

export const TOKEN = 'shpat_test';
export const APP = { clientId: 'app', clientSecret: 'a&secret' };
export const schema = publishedSchema(API_VERSION);
export const RULES = [...graphql.specifiedRules, graphql.NoDeprecatedCustomRule];

const MAX_COST = 1000;

/** An object costs 1, and a connection 2 and as many of its nodes as were asked for. */
function costOf(selection: graphql.SelectionSetNode | undefined, pageSize = 1): number {
  return ((selection?.selections ?? []) as graphql.FieldNode[]).reduce((sum, field) => {
    if (!field.selectionSet || field.name.value === 'pageInfo') return sum;
    const first = field.arguments?.find(({ name }) => name.value === 'first')?.value as
      | graphql.IntValueNode
      | undefined;
    if (first) return sum + 2 + costOf(field.selectionSet, Number(first.value));
    return sum + (field.name.value === 'nodes' ? pageSize : 1) * (1 + costOf(field.selectionSet));
  }, 0);
}

export type TestShopify = Awaited<ReturnType<typeof startShopify>>;

export async function startShopify() {
  const store = openStore();
  const tokens = [TOKEN];
  /** Each request to the API meets the next of these, if it is a query or a mutation as they say. */
  const mishaps = { query: [] as RequestHandler[], mutation: [] as RequestHandler[] };
  const app = express()
    .post('/admin/oauth/access_token', express.urlencoded(), ({ body }, response) => {
      const { grant_type: grant, client_id: id, client_secret: secret } = body;
      if (grant !== 'client_credentials' || id !== APP.clientId || secret !== APP.clientSecret)
        return void response.status(400).json({ error: 'invalid_client' });
      tokens.push(`granted-${tokens.length}`);
      response.json({ access_token: tokens.at(-1), scope: 'write_orders,read_customers', expires_in: 86_399 });
    })
    .post(
      `/admin/api/${API_VERSION}/graphql.json`,
      express.json(),
      (request, response, next) => {
        if (!tokens.includes(request.get('x-shopify-access-token') ?? ''))
          return void response.status(401).json({ errors: '[API] Invalid API key or access token' });
        const mishap = mishaps[request.body.query.startsWith('mutation') ? 'mutation' : 'query'].shift();
        return mishap ? mishap(request, response, next) : next();
      },
      async ({ body }, response) => {
        const document = graphql.parse(body.query);
        const errors = graphql.validate(schema, document, RULES);
        if (errors.length > 0) return void response.json({ errors });
        const cost = costOf(graphql.getOperationAST(document)?.selectionSet);
        if (cost > MAX_COST) return void response.json(failure('MAX_COST_EXCEEDED', `Query cost is ${cost}.`));
        response.json(
          await graphql.execute({ schema, document, rootValue: store.root, variableValues: body.variables }),
        );
      },
    );
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    ...store,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    tokens,
    mishaps,
    close: () => server.close().closeAllConnections(),
  };
}

export const failure = (code: string, message: string) => ({ errors: [{ message, extensions: { code } }] });

export const answer =
  (body: object, status = 200): RequestHandler =>
  (_request, response) =>
    void response.status(status).json(body);

/** The store's bucket lacks this many points, and gains 100 a second. */
export function throttled(missing: number): RequestHandler {
  const throttleStatus = { maximumAvailable: 2000, currentlyAvailable: 10, restoreRate: 100 };
  const cost = { requestedQueryCost: 10 + missing, actualQueryCost: null, throttleStatus };
  return answer({ ...failure('THROTTLED', 'Throttled'), extensions: { cost } });
}

/** The request is carried out, and its answer is lost. */
export const lost: RequestHandler = (_request, response, next) => {
  response.json = () => response.destroy();
  next();
};
