import { z } from 'zod';
import { termsOfPolicy } from '../../engine/calls/approval-terms.ts';
import { diagramOf, mermaidOf, type Diagram } from '../../graph/diagram.ts';
import { conversationField, lacksOf, translationsOf, type Agent } from '../../sdk/agent.ts';
import type { ApprovalPolicy } from '../../sdk/approval-policy.ts';
import type { Models } from '../../sdk/models/model.ts';
import type { Tool } from '../../sdk/tool.ts';
import { values } from '../requests/shared-schemas.ts';

const diagram: z.ZodType<Diagram> = z.object({
  nodes: z.array(z.object({ name: z.string(), graph: z.any().optional().describe('The diagram of a nested graph.') })),
  edges: z.array(
    z.object({
      from: z.string(),
      to: z.string(),
      kind: z.enum(['edge', 'conditional', 'join', 'command', 'error']),
      label: z.string().optional(),
    }),
  ),
});

const approvalSchema = z.object({
  approvers: z.int(),
  roles: z.array(z.string()),
  groups: z.array(z.string()),
  requesterMayApprove: z.boolean(),
  editable: z.enum(['never', 'some', 'any']).describe('Which edits an approver may make.'),
  expiresMs: z.number().nullable(),
  remindMs: z.number().nullable(),
  escalateMs: z.number().nullable(),
});

const sums = z.record(z.string(), z.int());

export const toolSchema = z.object({
  name: z.string(),
  description: z.string(),
  input: values.describe('A JSON Schema.'),
  output: values.nullable(),
  effect: z.enum(['idempotent', 'at-most-once']).nullable(),
  isGated: z.boolean().describe('Some or all of its calls need an approval.'),
  approval: approvalSchema.nullable().describe('Null if it has no policy, or a function gives one for each call.'),
  hasAllowance: z.boolean(),
  allowance: z.object({ each: sums, total: sums, perMs: z.number() }).nullable(),
  hasLock: z.boolean(),
  timeoutMs: z.number().nullable().describe('Null, as are those below, where it declares none.'),
  attempts: z.int().nullable(),
  concurrency: z.int().nullable(),
  rateLimit: z.object({ calls: z.int(), perMs: z.number() }).nullable(),
  breaker: z.object({ failures: z.int(), cooldownMs: z.number() }).nullable(),
  cacheMs: z.number().nullable(),
  undo: z.string().nullable().describe('The tool that takes its calls back.'),
  backup: z.string().nullable(),
  hasFallback: z.boolean(),
});

export const agentSchema = z.object({
  name: z.string(),
  version: z.int(),
  description: z.string().nullable(),
  requiresUser: z.boolean(),
  isInternal: z.boolean().describe('Holdpoint starts its runs, to make tool calls. It takes no submissions.'),
  endUsers: z.boolean().describe('End users may talk to it with a token.'),
  isPaused: z.boolean().describe('No step of it starts until an operator resumes it.'),
  lacks: z.array(z.string()).describe('What must be set up before it can run. Empty if it is ready.'),
  conversationField: z.string().nullable().describe('The state field that `message` goes to, if it takes one.'),
  input: values.describe('A JSON Schema.'),
  limits: z.object({
    rounds: z.int(),
    workMs: z.number().optional(),
    tokens: z.int().optional(),
    costUsd: z.number().optional(),
    idleMs: z.number().optional(),
    depth: z.int().optional(),
  }),
  tools: z.array(toolSchema),
  translations: z.record(z.string(), z.record(z.string(), z.string())).describe('Its own and its tools’, by language.'),
  graph: diagram,
  mermaid: z.string(),
});

export type AgentView = z.infer<typeof agentSchema>;

const jsonSchemaOf = (schema: z.ZodType): Record<string, unknown> =>
  z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });

export function agentView(agent: Agent, models: Models, isPaused: boolean): AgentView {
  const { name, version, limits, definition } = agent;
  const graph = diagramOf(agent.graph);
  return {
    name,
    version,
    description: definition.description ?? null,
    requiresUser: definition.requiresUser ?? false,
    isInternal: agent.isInternal ?? false,
    endUsers: definition.endUsers ?? false,
    isPaused,
    lacks: lacksOf(agent, models),
    conversationField: conversationField(agent) ?? null,
    input: jsonSchemaOf(inputSchemaOf(agent)),
    limits,
    tools: [...agent.tools.values()].map(toolView),
    translations: translationsOf(agent),
    graph,
    mermaid: mermaidOf(graph),
  };
}

function inputSchemaOf({ graph, definition: { input } }: Agent): z.ZodType {
  const settable = [...graph.schema.fields].filter(([name]) => input?.includes(name) ?? true);
  const isRequired = (value: z.ZodType): boolean => input !== undefined && !value.safeParse(undefined).success;
  return z.object(
    Object.fromEntries(
      settable.map(([name, { rules }]) => [name, isRequired(rules.value) ? rules.written : rules.written.optional()]),
    ),
  );
}

export function toolView({ name, description, input, effect, definition }: Tool): z.infer<typeof toolSchema> {
  const { approval, allowance, concurrency } = definition;
  return {
    name,
    description,
    input: jsonSchemaOf(input),
    output: definition.output ? jsonSchemaOf(definition.output) : null,
    effect: effect ?? null,
    isGated: Boolean(approval),
    approval: approval && typeof approval !== 'function' ? policyView(approval === true ? {} : approval) : null,
    hasAllowance: allowance !== undefined,
    allowance: allowance ? { each: allowance.each, total: allowance.total, perMs: allowance.perMs } : null,
    hasLock: definition.lock !== undefined,
    timeoutMs: definition.timeoutMs ?? null,
    attempts: definition.retry?.attempts ?? null,
    concurrency: (typeof concurrency === 'object' ? concurrency.limit : concurrency) ?? null,
    rateLimit: definition.rateLimit ?? null,
    breaker: definition.breaker ?? null,
    cacheMs: definition.cache?.ttlMs ?? null,
    undo: definition.undo?.tool.name ?? null,
    backup: definition.backup?.name ?? null,
    hasFallback: definition.fallback !== undefined,
  };
}

function policyView(policy: ApprovalPolicy<unknown>): z.infer<typeof approvalSchema> {
  const { required, roles, groups, ...terms } = termsOfPolicy(policy);
  const editable = typeof policy.editable === 'function' ? 'some' : policy.editable ? 'any' : 'never';
  return { ...terms, approvers: required, roles: [...roles], groups: [...groups], editable };
}
