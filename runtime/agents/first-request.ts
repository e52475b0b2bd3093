import { z } from 'zod';
import type { Submission } from '../../engine/run-requests.ts';
import { conversationField, parseInput, type Agent } from '../../sdk/agent.ts';

type Schema = z.core.JSONSchema.JSONSchema;

export interface FirstRequest {
  body: Submission;
  /** False if the agent would refuse it, as when a field must match a pattern and has no example. */
  isValid: boolean;
}

/** Stops the example of a recursive schema. */
const MAX_DEPTH = 8;
const TEXT_BY_FORMAT: Record<string, string> = {
  email: 'someone@example.com',
  uri: 'https://example.com/',
  uuid: '00000000-0000-4000-8000-000000000000',
  date: '2030-01-01',
  'date-time': '2030-01-01T00:00:00Z',
};

/** The least that this agent takes: a message if it converses, and a value for each field that needs one. */
export function firstRequest(agent: Agent): FirstRequest {
  const { input: declared, requiresUser } = agent.definition;
  const isSettable = (name: string): boolean => declared?.includes(name) ?? true;
  const input: Record<string, unknown> = {};
  for (const [name, { rules }] of agent.graph.schema.fields) {
    if (!isSettable(name) || rules.value.safeParse(undefined).success) continue;
    const schema = z.toJSONSchema(rules.written, { io: 'input', unrepresentable: 'any' });
    input[name] = exampleOf(schema);
  }
  const body: Submission = { agent: agent.name, ...(requiresUser && { userId: 'someone' }) };
  const conversation = conversationField(agent);
  if (conversation === undefined || !isSettable(conversation)) body.input = input;
  else if (Object.keys(input).length === 0) body.message = 'Hello';
  else body.input = { ...input, [conversation]: [{ role: 'user', content: 'Hello' }] };
  try {
    parseInput(agent, body);
    return { body, isValid: true };
  } catch {
    return { body, isValid: false };
  }
}

/** The least that fits a schema. */
export function exampleOf(schema: Schema, depth = 0): unknown {
  const within = (part: unknown): unknown => (depth < MAX_DEPTH ? exampleOf((part ?? {}) as Schema, depth + 1) : null);
  const given = schema.examples?.[0] ?? schema.const ?? schema.enum?.[0];
  if (given !== undefined) return given;
  const [choice] = schema.anyOf ?? schema.oneOf ?? [];
  if (choice) return within(choice);
  switch ([schema.type].flat()[0]) {
    case 'string':
      return (
        TEXT_BY_FORMAT[schema.format ?? ''] ?? 'example'.padEnd(schema.minLength ?? 0, 'x').slice(0, schema.maxLength)
      );
    case 'integer':
    case 'number':
      return Math.min(
        Math.max(1, schema.minimum ?? 1, Number(schema.exclusiveMinimum ?? 0) + 1),
        schema.maximum ?? Infinity,
      );
    case 'boolean':
      return true;
    case 'array':
      return Array.from({ length: schema.minItems ?? 0 }, () => within(schema.items));
    case 'object':
      return Object.fromEntries((schema.required ?? []).map((name) => [name, within(schema.properties?.[name])]));
    default:
      return null;
  }
}
