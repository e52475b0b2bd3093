import { z } from 'zod';
import { describeIssues, messageOf } from '../graph/errors.ts';
import { toJson, type Json } from '../graph/json.ts';
import { approvalPolicySchema, type ApprovalPolicy, type Facts } from './approval-policy.ts';
import { cacheSchema, type CachePolicy } from './cache.ts';
import { checkDefinition, invalidDefinition, ToolError } from './errors.ts';
import { allowanceSchema, moneySchema, type Allowance, type Money } from './money.ts';
import { callback, identifier, policyShape, type CallPolicy } from './policies.ts';
import type { RunIdentity } from './runs.ts';
import { recordedArguments, takingRecordedArguments } from './tool-arguments.ts';
import { resultAsJson } from './tool-result.ts';
import { translationsSchema, type Translations } from './translations.ts';

export type Effect = 'idempotent' | 'at-most-once';

export interface ToolContext extends RunIdentity {
  /** The same on every attempt of this call, and different for every other call. */
  idempotencyKey: string;
  /** 1 at first. Above that, an earlier attempt may have arrived. */
  attempt: number;
  /** Fires at the time-out and, for a tool that only reads, when the run is cancelled. Pass it on. */
  signal: AbortSignal;
  /** Send it as the W3C header of this name, and the other side joins the run's trace. The test kit gives none. */
  traceparent?: string | undefined;
  /** A vector for each text, charged to this call. The list is empty where there is no embedding model, or it is down. */
  embed: (texts: string[]) => Promise<{ model: string; vector: number[] }[]>;
}

export interface ToolDefinition<
  Input extends z.ZodType,
  Result,
  UndoInput extends z.ZodType = z.ZodType,
> extends CallPolicy<z.output<Input>> {
  name: string;
  /** What a model reads to decide when to call it. */
  description: string;
  input: Input;
  output?: z.ZodType<Result>;
  /**
   * Declares that the tool changes the world, and whether it can recognise a repeated `ctx.idempotencyKey`.
   * The default is `at-most-once` for a tool with `approval`, `money` or `undo`, and `read` for any other.
   */
  effect?: Effect | 'read';
  approval?:
    | boolean
    | ApprovalPolicy<z.output<Input>>
    | ((args: z.output<Input>) => boolean | ApprovalPolicy<z.output<Input>>);
  /** The sum that a call moves. It puts the call in the ledger, and is what an allowance counts. */
  money?: (args: z.output<Input>) => Money;
  /** Lets small sums through without the approval that they would need. */
  allowance?: Allowance<z.output<Input>>;
  /** The call that takes this one back, should its run fail or be cancelled. */
  undo?: { tool: Tool<UndoInput>; args: (args: z.output<Input>, result: NoInfer<Result>) => z.input<UndoInput> };
  /** One line for the approver, such as "Refund $12.00 for order 10086". */
  describe?: (args: z.output<Input>) => string;
  /** What else the approver should know, by label. */
  facts?: (args: z.output<Input>) => Facts;
  /** Its summary, facts, names of arguments and errors in other languages, for the dashboard. */
  translations?: Translations;
  /** Calls with the same lock name, of any tool, go one at a time, each until its outcome is known. */
  lock?: (args: z.output<Input>) => string;
  /** Runs under the lock, after the approval and before the first send. Throw a `ToolError` to refuse. */
  check?: (args: z.output<Input>, ctx: ToolContext) => unknown;
  /** Called with the same arguments when this tool is down and nothing was sent. */
  backup?: Tool<z.ZodType, NoInfer<Result>>;
  /** The fixed answer when a tool that only reads is down, and so is its backup. */
  fallback?: (args: z.output<Input>, error: ToolError) => NoInfer<Result>;
  /** Answers a repeat of the same arguments from the last result. Only for a tool that reads, ungated. */
  cache?: CachePolicy;
  /** Cuts a result down for a model. The record keeps it whole. */
  forModel?: (result: NoInfer<Result>) => unknown;
  run: (args: z.output<Input>, ctx: ToolContext) => Result | Promise<Result>;
}

export interface Tool<Input extends z.ZodType = z.ZodType, Result = unknown> {
  readonly name: string;
  readonly description: string;
  readonly input: Input;
  /** Undefined for a tool that only reads. */
  readonly effect: Effect | undefined;
  /** Never set. It carries the type of what `ctx.call` returns, which is the only way to call a tool. */
  readonly resultType?: Result;
  /** The definition with its types erased, as the engine handles it. Not part of the public API. */
  readonly definition: ToolDefinition<z.ZodType, unknown>;
}

const MAX_RESULT_SIZE = 4 * 2 ** 20;

export const zodSchema = z.custom<z.ZodType>((value) => value instanceof z.ZodType, 'expected a zod schema');
export const definedTool = z.looseObject({ definition: z.looseObject({}) }, 'expected a tool made by defineTool');
const definitionSchema = z.strictObject({
  ...policyShape,
  name: identifier,
  description: z.string(),
  input: zodSchema,
  output: zodSchema.optional(),
  effect: z.enum(['idempotent', 'at-most-once', 'read']).optional(),
  approval: z.union([z.boolean(), callback, approvalPolicySchema]).optional(),
  money: callback.optional(),
  allowance: allowanceSchema.optional(),
  undo: z.strictObject({ tool: definedTool, args: callback }).optional(),
  describe: callback.optional(),
  facts: callback.optional(),
  translations: translationsSchema.optional(),
  lock: callback.optional(),
  check: callback.optional(),
  backup: definedTool.optional(),
  fallback: callback.optional(),
  cache: cacheSchema.optional(),
  forModel: callback.optional(),
  run: callback,
});

export function defineTool<Input extends z.ZodType, Result, UndoInput extends z.ZodType = z.ZodType>(
  definition: ToolDefinition<Input, Result, UndoInput>,
): Tool<Input, Result> {
  const { name, description, input, approval, money, undo } = definition;
  const { effect: declared = approval || money || undo ? 'at-most-once' : 'read' } = definition;
  checkDefinition(definitionSchema, definition, `Tool "${name}"`);
  const effect = declared === 'read' ? undefined : declared;
  if (effect && definition.fallback) {
    const advice = definition.effect ? '' : " If it only reads, say so with effect: 'read'.";
    throw invalidDefinition(
      `Tool "${name}" has an effect, so a fallback would report something that did not happen.${advice}`,
    );
  }
  if (approval && definition.backup && !definition.backup.definition.approval) {
    throw invalidDefinition(`Tool "${name}" needs approval, so its backup must too.`);
  }
  for (const option of (['money', 'undo'] as const).filter((each) => definition[each])) {
    if (!effect) throw invalidDefinition(`Tool "${name}" only reads, so it cannot have "${option}".`);
    if (definition.backup?.effect && !definition.backup.definition[option])
      throw invalidDefinition(`Tool "${name}" has "${option}", so its backup must too.`);
  }
  if (undo && !undo.tool.effect) {
    throw invalidDefinition(`Tool "${undo.tool.name}" undoes "${name}", so it must declare its "effect".`);
  }
  if (definition.allowance && !(money && approval)) {
    throw invalidDefinition(`Tool "${name}" has an allowance, so it needs "money", and "approval" for the rest.`);
  }
  const skipped = (['approval', 'check'] as const).find((option) => definition[option]) ?? (effect && 'effect');
  if (definition.cache && skipped) {
    throw invalidDefinition(`Tool "${name}" cannot have a cache, because a hit would skip its ${skipped}.`);
  }
  return {
    name,
    description,
    input,
    effect,
    definition: takingRecordedArguments(input, definition) as unknown as Tool['definition'],
  };
}

/** Whether a call of it can neither change anything nor need an approval. */
export function onlyReads(tool: Tool | undefined): boolean {
  return tool === undefined || (!tool.effect && !tool.definition.approval && onlyReads(tool.definition.backup));
}

export function parseArguments(tool: Tool, args: unknown): Json {
  try {
    return recordedArguments(tool.input, args);
  } catch (error) {
    throw new ToolError('INVALID_ARGUMENTS', `The arguments of "${tool.name}" are not valid. ${messageOf(error)}`);
  }
}

/** The sum of a call with these arguments, if its tool moves money. */
export function moneyOf({ name, definition: { money } }: Tool, args: Json): Money | null {
  try {
    const parsed = money && moneySchema.safeParse(money(structuredClone(args)));
    if (parsed?.error) throw new TypeError(describeIssues(parsed.error));
    return parsed?.data ?? null;
  } catch (error) {
    throw new ToolError('INVALID_ARGUMENTS', `The "money" of "${name}" is not valid. ${messageOf(error)}`);
  }
}

/** A result as every replay will see it. Nothing becomes null and a date its text, as in JSON. */
export function parseResult(tool: Tool, result: unknown): Json {
  const parsed = tool.definition.output?.safeParse(result);
  if (parsed?.error) throw new TypeError(describeIssues(parsed.error));
  const text = resultAsJson(parsed ? parsed.data : result);
  if (text.length > MAX_RESULT_SIZE)
    throw new TypeError(`It is ${text.length} characters of JSON, and may be ${MAX_RESULT_SIZE}.`);
  return toJson(JSON.parse(text), 'result');
}
