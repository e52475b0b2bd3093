import { toolsByName, type Agent } from '../agent.ts';
import type { Tool } from '../tool.ts';
import { callAgent } from './call-agent.ts';

export const GATE_AGENT = 'gate.call';
/** The tool that MCP clients get beside those of the config. */
export const CHECK_CALL = 'check_call';

/** Makes the calls that outside agents ask for. They may ask only for `definition.tools`, not for a backup or an undo. */
export function gateAgent(tools: readonly Tool[]): Agent {
  const naming = { name: GATE_AGENT, description: 'Makes the tool calls that outside agents ask for.' };
  const agent = callAgent(naming, toolsByName(GATE_AGENT, tools));
  return { ...agent, definition: { ...agent.definition, tools } };
}
