/** Each request gets a server of its own, since all state is in the runs and any process may get the next request. */
import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type CallToolRequest,
  type CallToolResult,
  type Tool as Listed,
} from '@modelcontextprotocol/server';
import { z } from 'zod';
import { findRun } from '../../runtime/access/ownership.ts';
import { offeredTools, requestCall } from '../../runtime/calls/request-call.ts';
import { VERSION } from '../../runtime/package.ts';
import { notFound, parseRequest, Refusal } from '../../runtime/requests/refusal.ts';
import { waitForRun } from '../../runtime/runs/wait-for-run.ts';
import { CHECK_CALL, GATE_AGENT } from '../../sdk/call-runs/gate-agent.ts';
import { jsonSchemaOf, parametersOf } from '../../sdk/models/json-schema.ts';
import { onlyReads, type Tool } from '../../sdk/tool.ts';
import type { RouteContext } from '../route.ts';
import { answerOf, errorAnswer, type Asking } from './answers.ts';

type McpContext = RouteContext<never, { userId?: string | undefined }>;

/** Clients give up after about a minute, and then call again. */
const WAIT_MS = 18_000;

const checkInput = z.object({ runId: z.string().describe('From the answer that said "pending".') });
const callMeta = z.looseObject({ 'holdpoint/idempotencyKey': z.string().min(1).optional() });

const CHECK: Listed = {
  name: CHECK_CALL,
  description: 'Find out what became of a call that was pending. It starts nothing, and cannot approve.',
  inputSchema: jsonSchemaOf(checkInput) as Listed['inputSchema'],
  annotations: { readOnlyHint: true },
};

const IN_DOUBT = {
  code: 'INTERNAL',
  message:
    'The request failed on our side, and may have been accepted. Make the same call again: it is not done twice.',
};

export async function serveMcp(context: McpContext): Promise<void> {
  const { response, body } = context;
  const handler = createMcpHandler(() => serverFor(context), { maxSubscriptions: 0 });
  await toNodeHandler(handler)(response.req, response, body);
}

function serverFor(context: McpContext): McpServer {
  const { runtime } = context;
  const mcp = new McpServer({ name: 'holdpoint', version: VERSION });
  mcp.server.registerCapabilities({ tools: {} });
  mcp.server.setRequestHandler('tools/list', () => ({ tools: [...offeredTools(runtime).map(listed), CHECK] }));
  mcp.server.setRequestHandler('tools/call', ({ params }) =>
    callTool(context, params).catch((error: unknown) => {
      if (error instanceof ProtocolError) throw error;
      if (error instanceof Refusal) return errorAnswer(error);
      runtime.log.error({ err: error, tool: params.name }, 'An MCP call failed.');
      return errorAnswer(IN_DOUBT);
    }),
  );
  return mcp;
}

/** No output schema is given, because the answer of a pending call would not fit it. */
function listed(tool: Tool): Listed {
  const mayWait = tool.definition.approval ? ' A call may have to wait for a person to approve it.' : '';
  return {
    name: tool.name,
    description: (tool.description + mayWait).trim(),
    inputSchema: parametersOf(tool) as Listed['inputSchema'],
    annotations: { readOnlyHint: onlyReads(tool) },
  };
}

async function callTool(context: McpContext, params: CallToolRequest['params']): Promise<CallToolResult> {
  const { runtime, limits, caller, query } = context;
  const { name, arguments: args = {}, _meta: meta = {} } = params;
  const access = { tenant: caller.tenant, userId: query.userId };

  async function answerWith(runId: string, asking: Asking): Promise<CallToolResult> {
    const run = await waitForRun(runtime, access, runId, WAIT_MS, context.signal);
    return answerOf(run, runtime.agents.latest(GATE_AGENT).tools.get(String(run.input.tool)), asking);
  }

  if (name === CHECK_CALL) {
    const run = await findRun(runtime.db, access, parseRequest(checkInput, args, 'arguments').runId.trim());
    if (run.agent !== GATE_AGENT) throw notFound('run');
    return answerWith(run.id, 'check');
  }
  const tool = offeredTools(runtime).find((each) => each.name === name);
  if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool "${name}".`);
  const key = parseRequest(callMeta, meta, '_meta')['holdpoint/idempotencyKey'];
  await limits.admitRun(caller);
  const { runId, isRepeat } = await requestCall(runtime, caller, tool, { args, userId: query.userId }, key);
  // A caller that sends a key expects its repeat to be answered as the first was.
  return answerWith(runId, isRepeat && key === undefined ? 'repeat' : 'first');
}
