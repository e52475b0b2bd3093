import { z } from 'zod';
import { ToolError } from '../../sdk/errors.ts';
import { defineTool, type Tool } from '../../sdk/tool.ts';
import { TOOL_PATH, type ToolRequest } from './serve-recordings.ts';

/** A tool as Chat Completions describes it. */
export interface ToolSpec {
  function: { name: string; description?: string; parameters?: object };
}

export interface RecordedToolsOptions {
  /** The replay's `url`. */
  url: string;
  /** Which tools change the runner. Those become effects that need an approval. */
  writes: (name: string) => boolean;
}

/** Tools that answer from the recording being played. They may run in any process on this machine. */
export function recordedTools(specs: readonly ToolSpec[], { url, writes }: RecordedToolsOptions): Tool[] {
  return specs.map(({ function: { name, description = '', parameters } }) =>
    defineTool({
      name,
      description,
      // Shown and not enforced: what the real tool made of bad arguments is in the recording.
      input: z.unknown().meta({ ...parameters }),
      ...(writes(name) && { effect: 'at-most-once', approval: true }),
      async run(args, { userId, signal }) {
        const body = JSON.stringify({ userId, name, args } satisfies ToolRequest);
        const response = await fetch(url + TOOL_PATH, { method: 'POST', body, signal });
        const { result, error } = (await response.json()) as { result?: string; error?: { message: string } };
        if (error) throw new ToolError('NOT_RECORDED', error.message);
        return result;
      },
    }),
  );
}
