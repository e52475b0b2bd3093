import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import type { Agent } from '../sdk/agent.ts';
import { exampleBody } from './examples.ts';
import { problemSchema } from './problem.ts';
import { idempotencyHeaders, takesReceipt, type Route } from './route.ts';

function schemaOf(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema {
  // An answer is described as an input is, which leaves it open to the fields that a later release adds.
  const { $schema: _dialect, ...described } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return described;
}

function parametersOf(schema: z.ZodType | undefined, place: 'query' | 'header'): object[] {
  if (!schema) return [];
  const { required = [] } = schemaOf(schema, 'input');
  // What is coerced from text has its type only as an output.
  const properties = Object.entries(schemaOf(schema, 'output').properties ?? {});
  return properties.map(([name, described]) => ({
    name,
    in: place,
    required: required.includes(name),
    schema: described,
  }));
}

function operationOf(route: Route, agents: readonly Agent[]): object {
  const { path, name, summary, needs, query, body, result, statuses = [200] } = route;
  const headers = takesReceipt(route) ? idempotencyHeaders : route.headers;
  const schema = body && schemaOf(body, 'input');
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, param]) => ({
    name: param,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const content =
    typeof result === 'string'
      ? // Tools take the schema of an event stream for that of each event.
        { [result]: result === 'text/event-stream' ? {} : { schema: { type: 'string' } } }
      : { 'application/json': { schema: schemaOf(result, 'input') } };
  return {
    operationId: name,
    summary,
    description: `Needs the permission \`${needs}\`.`,
    tags: [path.replace('/v1', '').split('/')[1]],
    parameters: [...inPath, ...parametersOf(query, 'query'), ...parametersOf(headers, 'header')],
    ...(schema && {
      requestBody: {
        required: !body.safeParse({}).success,
        content: { 'application/json': { schema, example: exampleBody(name, schema, agents) } },
      },
    }),
    responses: {
      ...Object.fromEntries(statuses.map((status) => [status, { description: STATUS_CODES[status], content }])),
      default: { $ref: '#/components/responses/Problem' },
    },
  };
}

/** `agents` are those that its examples may name. */
export function openApiDocument(routes: Route[], version: string, agents: readonly Agent[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes)
    (paths[route.path.replace(/:(\w+)/g, '{$1}')] ??= {})[route.method] = operationOf(route, agents);
  const problem = {
    description: 'An error.',
    content: { 'application/problem+json': { schema: schemaOf(problemSchema, 'input') } },
  };
  return {
    openapi: '3.1.0',
    info: { title: 'Holdpoint', version },
    security: [{ key: [] }],
    paths,
    components: { securitySchemes: { key: { type: 'http', scheme: 'bearer' } }, responses: { Problem: problem } },
  };
}
