import { createHash } from 'node:crypto';
import type { Tool as AiSdkTool } from 'ai';
import type { Context } from '../../../sdk/context.ts';
import { invalidDefinition } from '../../../sdk/errors.ts';
import { parametersOf } from '../../../sdk/models/json-schema.ts';
import { resultText, toldSuccess } from '../../../sdk/tool-loop/results.ts';
import type { Tool } from '../../../sdk/tool.ts';
import { hidePause } from './hide-pause.ts';

/** How often each call has been asked for since a node started. A node may have several loops, which share the count. */
const askedIn = new WeakMap<Context, Map<string, number>>();

/** The agent's tools, for the AI SDK. Each call is a `ctx.call`, so it passes the gate and is not made twice. */
export function durableTools(ctx: Context, tools: readonly Tool[]): Record<string, AiSdkTool> {
  if (!Array.isArray(tools) || !tools.every((tool: Partial<Tool> | undefined) => tool?.definition)) {
    throw invalidDefinition('durableTools takes a list of tools that were made by defineTool, adoptTool or mcpTools.');
  }
  return Object.fromEntries(tools.map((tool: Tool) => [tool.name, durableTool(ctx, tool)]));
}

function durableTool(ctx: Context, tool: Tool): AiSdkTool {
  const edits = new Map<string, unknown>();
  // What the AI SDK's `jsonSchema` makes. It has no `validate`, since `ctx.call` parses and must not do so a second time.
  const schema = { [Symbol.for('vercel.ai.schema')]: true, jsonSchema: parametersOf(tool), validate: undefined };
  return {
    description: tool.description,
    inputSchema: schema as unknown as AiSdkTool['inputSchema'],
    execute(args: unknown, { toolCallId }) {
      edits.delete(toolCallId);
      const onEdit = (edited: unknown): unknown => edits.set(toolCallId, edited);
      return hidePause(ctx.call(tool, args, { key: keyOf(ctx, tool, args), onEdit }));
    },
    toModelOutput: ({ toolCallId, output }) => ({
      type: 'text',
      value: resultText(toldSuccess(tool, output), edits.get(toolCallId)),
    }),
  };
}

/**
 * The AI SDK makes a turn's calls side by side, so each needs a key. A model's own ids would not do: some use one id for
 * every call, and one that is asked afresh gives new ids to the same calls.
 */
function keyOf(ctx: Context, { name }: Tool, args: unknown): string {
  const asked = askedIn.get(ctx) ?? new Map<string, number>();
  const digest = createHash('sha256')
    .update(JSON.stringify([name, args]))
    .digest('base64url');
  const count = (asked.get(digest) ?? 0) + 1;
  askedIn.set(ctx, asked.set(digest, count));
  return `${digest}#${count}`;
}
