/**
 * The agents with their tools' code taken out. A step finds a tool, and its backup, only in its agent's table, and a
 * started run finds its agent only in this list. So no `check` runs, and no `run` but that of a read marked `real`.
 */
import type { Agent } from '../../../sdk/agent.ts';
import { ToolError } from '../../../sdk/errors.ts';
import { withFakes } from '../../../sdk/testing/test-kit.ts';
import type { Tool } from '../../../sdk/tool.ts';
import type { Case, ToolAnswer } from '../cases/schema.ts';
import { matches } from '../pattern.ts';

interface Sandbox {
  tools: Case['tools'];
  failTools: boolean;
  onUnanswered: (call: { tool: string; args: unknown }) => void;
}

/** What needs an approval seldom only reads, even where its author forgot to say so. */
export function mayChangeWorld({ effect, definition }: Tool): boolean {
  return effect !== undefined || Boolean(definition.approval);
}

export function sandboxed(agents: Agent[], { tools = {}, failTools, onUnanswered }: Sandbox): Agent[] {
  const spent = new Set<ToolAnswer>();

  function standIn(tool: Tool): Tool['definition']['run'] {
    const context = Object.hasOwn(tools, tool.name) ? tools[tool.name] : undefined;
    return (args, ctx) => {
      if (failTools) throw new ToolError('TOOL_FAILED', `Tool "${tool.name}" is down.`, { transient: true });
      if (context === 'real' && !mayChangeWorld(tool)) return tool.definition.run(args, ctx);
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

  return agents.map((agent) =>
    withFakes(agent, Object.fromEntries([...agent.tools].map(([name, tool]) => [name, standIn(tool)]))),
  );
}
