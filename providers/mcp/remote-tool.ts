import { ProtocolError, ProtocolErrorCode, SdkHttpError, type Tool as Listed } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { ToolError } from '../../sdk/errors.ts';
import { convertingArguments, impliedDefaults } from '../../sdk/tool-arguments.ts';
import { defineTool, type Effect, type Tool, type ToolContext, type ToolDefinition } from '../../sdk/tool.ts';
import { jsonSchemaCheck, jsonSchemaDefaults } from '../common/json-schema-check.ts';
import type { Connection } from './connection.ts';
import { withNumbersRounded } from './long-numbers.ts';
import { forModel, resultOf, structuredIn, textIn } from './result.ts';

type Arguments = Record<string, unknown>;

export interface McpToolOptions extends Partial<Omit<ToolDefinition<z.ZodType<Arguments>, unknown>, 'effect' | 'run'>> {
  /** The default is `at-most-once`, whatever the server says of the tool. */
  effect?: Effect | 'read';
  /** Whether an error that the tool reports means that nothing was done. Without it, an effect's outcome is unknown. */
  isRefusal?: (message: string) => boolean;
}

/** The tool's own signal is the time-out, so the client's must never come first. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const NEVER_RAN: number[] = [ProtocolErrorCode.InvalidParams, ProtocolErrorCode.MethodNotFound];

export function remoteTool(
  connection: Connection,
  listed: Listed,
  options: McpToolOptions,
): Tool<z.ZodType<Arguments>> {
  const { effect = 'at-most-once', isRefusal = (): boolean => effect === 'read', ...given } = options;
  const input = checkedBy<Arguments>(listed.inputSchema, jsonSchemaCheck(listed.inputSchema));
  const withDefaults = jsonSchemaDefaults(listed.inputSchema);
  impliedDefaults.set(input, withDefaults);
  const { check, ...own } = convertingArguments(given, withDefaults);
  // The client would report a result that breaks its schema as it does a refused call, so `output` checks it instead.
  const { outputSchema, ...toolDefinition } = listed;

  async function run(args: Arguments, { signal, idempotencyKey, attempt, traceparent }: ToolContext): Promise<unknown> {
    const params = {
      name: listed.name,
      arguments: args,
      _meta: { 'holdpoint/idempotencyKey': idempotencyKey, traceparent },
    };
    const { isError, content, structuredContent } = await connection
      .use((client) => client.callTool(params, { signal, timeout: NO_TIMEOUT_MS, toolDefinition }))
      .catch((error: unknown) => {
        if (!isTurnedAway(error)) throw error;
        // A resend that is turned away says nothing of the first send.
        throw new ToolError('MCP_ERROR', error.message, { transient: effect !== 'read' && attempt > 1 });
      });
    if (isError) {
      const message = textIn(content) || 'The tool reported an error.';
      // A tool may report an error after it has acted. So it is a refusal only if `isRefusal` returns `true`, not a promise.
      throw new ToolError('MCP_ERROR', message, { transient: isRefusal(message) !== true });
    }
    return resultOf(content, structuredContent);
  }

  /** A server that is plainly down must fail the call before it counts as sent, and so as of unknown outcome. */
  async function checkFirst(args: Arguments, ctx: ToolContext): Promise<void> {
    await connection.use((client) => client.listTools(undefined, { signal: ctx.signal, cacheMode: 'refresh' }));
    await check?.(args, ctx);
  }

  return defineTool({
    name: listed.name.replaceAll(/[^\w-]/g, '_').slice(0, 64),
    description: listed.description ?? '',
    input,
    output: outputSchema && checkedBy(outputSchema, resultCheck(outputSchema)),
    forModel,
    ...own,
    effect,
    check: effect === 'read' ? check : checkFirst,
    run,
  });
}

/** Validates by the server's schema, and shows a model that same schema. */
function checkedBy<Value>(schema: object, faultOf: (value: unknown) => string | undefined): z.ZodType<Value> {
  const checked = z.unknown().superRefine((value, context) => {
    const message = faultOf(value);
    if (message !== undefined) context.addIssue({ code: 'custom', message });
  });
  return checked.meta({ ...schema }) as z.ZodType<Value>;
}

/** Servers seldom check their own formats, and a result that is refused leaves an effect's outcome unknown. */
function resultCheck(schema: object): (result: unknown) => string | undefined {
  const faultOf = jsonSchemaCheck(schema, { validateFormats: false });
  return (result) => faultOf(structuredIn(result)) && faultOf(withNumbersRounded(structuredIn(result)));
}

/** Only a call that was turned away is a refusal. Any other fault is an outage, and leaves an effect's outcome open. */
function isTurnedAway(error: unknown): error is Error {
  return (
    (error instanceof ProtocolError && NEVER_RAN.includes(error.code)) ||
    (error instanceof SdkHttpError && [401, 403].includes(error.status))
  );
}
