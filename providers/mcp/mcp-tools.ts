import { z } from 'zod';
import { HoldpointError, messageOf } from '../../graph/errors.ts';
import { didYouMean } from '../../graph/suggest.ts';
import { checkDefinition, invalidDefinition } from '../../sdk/errors.ts';
import type { Tool } from '../../sdk/tool.ts';
import type { McpServer } from './connection.ts';
import type { McpToolOptions } from './remote-tool.ts';

export type McpOptions = McpServer & {
  /** The only tools that the agent gets, by the server's names for them. */
  tools: readonly string[] | Record<string, McpToolOptions>;
};

/** In the order of the allow-list. Without `close`, the session ends with the process. */
export type McpTools = Tool<z.ZodType<Record<string, unknown>>>[] & { close(): Promise<void> };

const strings = z.record(z.string(), z.string());
const allowList = z.union([z.array(z.string()), z.record(z.string(), z.looseObject({}))], 'list the tools to allow');
const httpSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/ }),
  headers: strings.optional(),
  tools: allowList,
});
const stdioSchema = z.strictObject({
  command: z.string('give a "command" or a "url"').min(1),
  args: z.array(z.string()).optional(),
  env: strings.optional(),
  cwd: z.string().optional(),
  tools: allowList,
});

/** Takes tools from an MCP server. They are tools like any other, with time-outs, approvals and a record. */
export async function mcpTools(options: McpOptions): Promise<McpTools> {
  checkDefinition('url' in options ? httpSchema : stdioSchema, options, 'The MCP server');
  const { tools: allowed, ...server } = options;
  // Only the host or the program: the rest may hold a secret.
  const label = `MCP server "${'url' in server ? new URL(server.url).host : server.command}"`;
  const wanted: [string, McpToolOptions][] = Array.isArray(allowed)
    ? allowed.map((name: string) => [name, {}])
    : Object.entries(allowed);
  // The client is large, and most programs never need it.
  const { Connection } = await import('./connection.ts');
  const { remoteTool } = await import('./remote-tool.ts');
  const connection = new Connection(server);
  try {
    const { tools: listed } = await connection.use((client) => client.listTools());
    const names = listed.map(({ name }) => name);
    const tools = wanted.map(([name, own]) => {
      const found = listed[names.indexOf(name)];
      if (!found) throw invalidDefinition(`${label} has no tool "${name}".${didYouMean(name, names)}`);
      return remoteTool(connection, found, own);
    });
    return Object.assign(tools, { close: () => connection.close() });
  } catch (error) {
    await connection.close();
    if (error instanceof HoldpointError) throw error;
    const message = `The tools of ${label} could not be read: ${messageOf(error)}`;
    throw new HoldpointError('MCP_UNAVAILABLE', message, { cause: error });
  }
}
