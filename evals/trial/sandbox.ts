/**
 * The agents with their tools' code taken out. A step finds a tool, and its backup, only in its agent's table, and a
 * started run finds its agent only in this list. So no `check` or `run` runs but those of a tool marked `real`.
 */
import type { Agent } from '../../sdk/agent.ts';
import { ToolError } from '../../sdk/errors.ts';
import { isMemoryTool } from '../../sdk/memory/access.ts';
import type { Tool } from '../../sdk/tool.ts';
import { withFakes } from '../../testing/test-kit.ts';
import type { Case, ToolAnswer } from '../cases/schema.ts';
import { matches } from '../pattern.ts';

interface Sandbox {
  tools: Case['tools'];
  failTools: boolean;
  onUnanswered: (call: { tool: string; args: unknown }) => void;
}

/** Holdpoint's memory tools write only to the trial's own memory. */
export function mayBeReal(tool: Tool): boolean {
  return !tool.effect || isMemoryTool(tool);
}

export function sandboxed(agents: Agent[], { tools = {}, failTools, onUnanswered }: Sandbox): Agent[] {
  const spent = new Set<ToolAnswer>();
  const contextOf = ({ name }: Tool): (typeof tools)[string] => (Object.hasOwn(tools, name) && tools[name]) || [];
  const isFaked = (tool: Tool): boolean => failTools || contextOf(tool) !== 'real' || !mayBeReal(tool);

  function standIn(tool: Tool): Tool['definition']['run'] {
    const context = contextOf(tool);
    return (args) => {
      if (failTools) throw new ToolError('TOOL_FAILED', `Tool "${tool.name}" is down.`, { transient: true });
      const answers = Array.isArray(context) ? context : [];
      const answer = answers.find((each) => !spent.has(each) && matches(each.args ?? { $equals: args }, args));
      if (!answer) {
        onUnanswered({ tool: tool.name, args });
        throw new ToolError('NO_RESULT', `Tool "${tool.name}" has no result for these arguments.`);
      }
      if (answer.once) spent.add(answer);
      if (!answer.error) return answer.result;
      const { code, message = code, transient } = answer.error;
      throw new ToolError(code, message, { transient });
    };
  }

  return agents.map((agent) => {
    const faked = [...agent.tools.values()].filter(isFaked);
    return withFakes(agent, Object.fromEntries(faked.map((tool) => [tool.name, standIn(tool)])));
  });
}
