/** Memory is reached through tools, which gives it the gate, the record and the replay of every other call. */
import { ToolError } from '../errors.ts';
import type { Tool, ToolContext } from '../tool.ts';
import type { Embedding, MemoryStore } from './store.ts';

/** The key under which a tool's context carries what only Holdpoint's own tools use. */
export const INTERNALS = Symbol.for('holdpoint.internals');

export interface Internals {
  memoryOf: (userId: string) => MemoryStore;
  /** As `ctx.embed`, and also empty where stored vectors could not be searched. */
  embed: (texts: string[], signal: AbortSignal) => Promise<Embedding[]>;
}

export function internalsOf(ctx: ToolContext): Internals {
  return (ctx as ToolContext & { [INTERNALS]: Internals })[INTERNALS];
}

/** Marks a tool that writes nothing but memory, so that an eval may let it run. */
export function memoryTool<Marked extends object>(tool: Marked): Marked {
  return { ...tool, [INTERNALS]: true };
}

export function isMemoryTool(tool: Tool): boolean {
  return INTERNALS in tool;
}

/** A run with no user has no memory. */
export function memoryOf(ctx: ToolContext): MemoryStore | undefined {
  return ctx.userId === null ? undefined : internalsOf(ctx).memoryOf(ctx.userId);
}

export function memoryToWrite(ctx: ToolContext): MemoryStore {
  const memory = memoryOf(ctx);
  if (memory) return memory;
  throw new ToolError('NO_USER', 'Memory belongs to a user, and this run has none. Submit it with a "userId".');
}
