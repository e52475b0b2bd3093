/** A tool of the AI SDK or of LangChain, known by its shape, so that neither package is needed. */
import { isAsyncFunction } from 'node:util/types';
import { ToolError } from '../../sdk/errors.ts';
import type { ToolContext } from '../../sdk/tool.ts';

export interface AiSdkTool {
  description?: unknown;
  inputSchema?: unknown;
  needsApproval?: unknown;
  execute?: ((input: never, options: never) => unknown) | undefined;
  toModelOutput?: ((options: never) => unknown) | undefined;
}

export interface LangChainTool {
  name: string;
  description: string;
  schema: unknown;
  invoke(input: never, config: never): Promise<unknown>;
}

export interface ForeignTool {
  name?: string;
  description: string | undefined;
  schema: unknown;
  needsApproval: boolean;
  /** Null if the tool cuts its result down in a way that `forModel` cannot follow. */
  forModel?: ((result: unknown) => unknown) | null | undefined;
  /** `args` are as they were recorded, and `parsed` is what the tool's schema makes of them. */
  run(call: { args: unknown; parsed: unknown }, ctx: ToolContext): Promise<unknown>;
}

type ModelOutput = { type?: string; value?: unknown };

export function foreignTool(given: AiSdkTool | LangChainTool): ForeignTool | undefined {
  const tool = Object(given) as AiSdkTool & Partial<LangChainTool>;
  if (typeof tool.execute === 'function') return ofAiSdk(tool);
  return typeof tool.invoke === 'function' && tool.schema ? ofLangChain(given as LangChainTool) : undefined;
}

function ofAiSdk(tool: AiSdkTool): ForeignTool {
  const { description = '', inputSchema, needsApproval, toModelOutput } = tool;
  const forModel = (output: unknown): unknown => shownOf(toModelOutput?.({ output } as never) as ModelOutput);
  const needsMore = toModelOutput && (isAsyncFunction(toModelOutput) || /\binput\b/.test(String(toModelOutput)));
  return {
    description: typeof description === 'string' ? description : undefined,
    schema: inputSchema,
    // A function may be asynchronous and read the conversation, so it cannot serve as a policy. Asking is the safe side.
    needsApproval: Boolean(needsApproval),
    forModel: needsMore ? null : toModelOutput && forModel,
    async run({ parsed }, ctx) {
      // `ai` 6 and 7 name the context differently.
      const context = { experimental_context: ctx, context: ctx };
      const options = { toolCallId: ctx.idempotencyKey, messages: [], abortSignal: ctx.signal, ...context };
      const returned = await tool.execute?.(parsed as never, options as never);
      if (!(Symbol.asyncIterator in Object(returned))) return returned;
      let last: unknown;
      for await (last of returned as AsyncIterable<unknown>);
      return last;
    },
  };
}

/** A promise has no `type`. The model must not get the whole result in its place, which the tool meant to cut down. */
function shownOf({ type = 'The result cannot be shown.', value }: ModelOutput): unknown {
  if (type !== 'content') return value ?? type;
  return (value as { type: string; text?: string }[]).map((part) => part.text ?? `[${part.type} not shown]`).join('\n');
}

function ofLangChain(tool: LangChainTool): ForeignTool {
  const { name, description, schema } = tool;
  return {
    name,
    description,
    schema,
    needsApproval: false,
    run({ args }, ctx) {
      // LangChain would take such arguments for a whole call, and run the `args` inside them, which no policy has seen.
      if ((Object(args) as { type?: unknown }).type === 'tool_call')
        throw new ToolError('INVALID_ARGUMENTS', `The arguments of "${name}" may not have the type "tool_call".`);
      return tool.invoke(args as never, { signal: ctx.signal, context: ctx } as never);
    },
  };
}
