import { isDeepStrictEqual } from 'node:util';
import type { z } from 'zod';
import { messageOf } from '../../graph/errors.ts';
import { invalidDefinition, ToolError } from '../../sdk/errors.ts';
import { convertingArguments } from '../../sdk/tool-arguments.ts';
import { defineTool, type Effect, type Tool, type ToolContext, type ToolDefinition } from '../../sdk/tool.ts';
import { converted, foreignInput } from './foreign-input.ts';
import { foreignSchema, type ForeignSchema } from './foreign-schema.ts';
import { foreignTool, type AiSdkTool, type LangChainTool } from './foreign-tool.ts';

export interface AdoptOptions<Args, Result, UndoInput extends z.ZodType = z.ZodType> extends Partial<
  Omit<ToolDefinition<z.ZodType<Args>, Result, UndoInput>, 'input' | 'effect' | 'run'>
> {
  /** Other frameworks do not say whether a tool changes the world, and no guess is safe. */
  effect: Effect | 'read';
  /** Whether an error that the tool throws means that nothing was done. Without it, only a `ToolError` does. */
  isRefusal?: (error: unknown) => boolean;
}

type Execute<Theirs> = Theirs extends { execute: infer Run extends (...args: never) => unknown } ? Run : never;
type Last<Returned> = Returned extends AsyncIterable<infer Item> ? Item : Awaited<Returned>;

type ArgsOf<Theirs, Side extends 'input' | 'output' = 'output'> = [Theirs] extends [{ schema: infer Schema }]
  ? Schema extends { '~standard': { types?: Record<Side, infer Args> | undefined } }
    ? Args
    : Record<string, unknown>
  : Parameters<Execute<Theirs>>[0];

type ResultOf<Theirs> = [Theirs] extends [LangChainTool]
  ? Theirs extends { func: (...args: never) => infer Returned }
    ? Awaited<Extract<Returned, Promise<unknown>>>
    : unknown
  : Last<ReturnType<Execute<Theirs>>>;

/** Makes a tool of the AI SDK or of LangChain one of Holdpoint's, with these options laid over it. */
export function adoptTool<Theirs extends AiSdkTool | LangChainTool, UndoInput extends z.ZodType = z.ZodType>(
  given: Theirs,
  options: AdoptOptions<ArgsOf<Theirs>, ResultOf<Theirs>, UndoInput>,
): Tool<z.ZodType<ArgsOf<Theirs>, ArgsOf<Theirs, 'input'>>, ResultOf<Theirs>> {
  return adopt(given, options as AdoptOptions<unknown, unknown>) as never;
}

function adopt(given: AiSdkTool | LangChainTool, options: AdoptOptions<unknown, unknown> | undefined): Tool {
  const theirs = foreignTool(given);
  if (!theirs) throw invalidDefinition('adoptTool takes a LangChain tool, or an AI SDK tool that has an "execute".');
  const { name = theirs.name, description = theirs.description, isRefusal, ...own } = { ...options };
  if (name === undefined) throw invalidDefinition('An AI SDK tool has no name of its own, so give adoptTool a "name".');
  const lacks = (what: string): Error => invalidDefinition(`To adopt tool "${name}", give ${what}.`);
  if (!own.effect) throw lacks(`its "effect": 'read', 'idempotent' or 'at-most-once'`);
  if (description === undefined) throw lacks('it a "description" that is text');
  const forModel = own.forModel ?? theirs.forModel;
  if (forModel === null) throw lacks('it a "forModel", since its "toModelOutput" is asynchronous or reads the input');
  const approval = own.approval ?? (theirs.needsApproval || undefined);
  const schema = schemaOf(name, theirs.schema);

  /** A refusal of a resend would say that the first send did nothing, which it cannot know. */
  const refusal = (code: string, message: string, { attempt }: ToolContext): ToolError =>
    new ToolError(code, message, { transient: own.effect !== 'read' && attempt > 1 });

  async function parse(args: unknown, ctx: ToolContext): Promise<unknown> {
    const parsing = schema.parse(args);
    const parsed = await parsing;
    if ('fault' in parsed)
      throw refusal('INVALID_ARGUMENTS', `The arguments of "${name}" are not valid. ${parsed.fault}`, ctx);
    // The gate cannot wait for an asynchronous schema, so it has judged the arguments as they were written.
    const wasJudged = own.money !== undefined || typeof approval === 'function';
    if (wasJudged && parsing instanceof Promise && !isDeepStrictEqual(parsed.value, args)) {
      const cure = 'Give every argument that has a default, or give the tool a synchronous schema.';
      throw refusal(
        'INVALID_ARGUMENTS',
        `The schema of "${name}" changed the arguments after they were judged. ${cure}`,
        ctx,
      );
    }
    return parsed.value;
  }

  return defineTool({
    ...convertingArguments({ ...own, approval }, (args) => converted(schema, args)),
    name,
    description,
    forModel,
    input: foreignInput(schema),
    async run(args, ctx) {
      const parsed = await parse(args, ctx);
      try {
        return await theirs.run({ args, parsed }, ctx);
      } catch (error) {
        // Only `true` counts, so that a promise from an asynchronous `isRefusal` does not.
        if (error instanceof ToolError || isRefusal?.(error) !== true) throw error;
        throw refusal('TOOL_REFUSED', messageOf(error), ctx);
      }
    },
  });
}

function schemaOf(name: string, given: unknown): ForeignSchema {
  try {
    return foreignSchema(given);
  } catch (error) {
    throw invalidDefinition(`The schema of tool "${name}" cannot be used. ${messageOf(error)}`);
  }
}
