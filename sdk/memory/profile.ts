import { z } from 'zod';
import type { JsonObject } from '../../graph/json.ts';
import { checkDefinition, invalidDefinition } from '../errors.ts';
import { duration, identifier } from '../policies.ts';
import { defineTool, zodSchema, type Tool, type ToolDefinition } from '../tool.ts';
import { memoryOf, memoryTool, memoryToWrite } from './access.ts';

type Shape = Record<string, z.ZodType>;
type Facts<S extends Shape> = { [Name in keyof S]?: z.output<S[Name]> };
type Change<S extends Shape> = z.ZodType<
  { set: Facts<S>; unset: (keyof S & string)[] },
  { set?: { [Name in keyof S]?: z.input<S[Name]> }; unset?: (keyof S & string)[] }
>;

export interface ProfileDefinition<S extends Shape> {
  /** The schema of each fact, by name. Agents that declare the same name share the fact. */
  facts: S;
  /** As for any tool: whether a person must confirm a change. */
  approval?: ToolDefinition<Change<S>, null>['approval'];
  /** How long a fact is kept after it was last set. The default is for ever. */
  ttlMs?: number;
}

export interface Profile<S extends Shape> {
  /** `read_profile` gives the facts that are known. */
  read: Tool<z.ZodObject<{}>, Facts<S>>;
  /** `update_profile` is the only way to change them. */
  update: Tool<Change<S>, null>;
}

/** In characters of JSON. A profile is read whole, often into a prompt. */
const LARGEST_CHANGE = 16_000;

const definitionSchema = z.strictObject({
  facts: z.record(identifier, zodSchema).refine((facts) => Object.keys(facts).length > 0, 'needs at least one fact'),
  approval: z.unknown().optional(),
  ttlMs: duration.positive().optional(),
});

/** Typed facts about a user, which all of that user's threads share. */
export function defineProfile<S extends Shape>(definition: ProfileDefinition<S>): Profile<S> {
  checkDefinition(definitionSchema, definition, 'The profile');
  const { facts, approval, ttlMs } = definition;
  // A default would be set by every change that left its fact out, over what the user had said.
  const withDefault = Object.keys(facts).find((name) => facts[name]?.safeParse(undefined).data !== undefined);
  if (withDefault) throw invalidDefinition(`Fact "${withDefault}" has a default, but a fact is either known or not.`);

  const change = z
    .strictObject({
      set: z.strictObject<Shape>(facts).partial().default({}),
      unset: z.array(z.enum(Object.keys(facts))).default([]),
    })
    .refine(({ set, unset }) => Object.keys(set).length + unset.length > 0, 'must set or unset a fact')
    .refine(({ set, unset }) => unset.every((name) => set[name] === undefined), 'cannot both set and unset a fact')
    .refine(({ set }) => JSON.stringify(set).length <= LARGEST_CHANGE, `may be ${LARGEST_CHANGE} characters of JSON`);

  return {
    read: defineTool({
      name: 'read_profile',
      description: 'Read the facts that are known about this user.',
      input: z.object({}),
      async run(_args, ctx) {
        const stored = Object.entries((await memoryOf(ctx)?.facts()) ?? {});
        // Another agent, or an earlier version of this one, may have meant something else by a name.
        const fitting = stored.filter(
          ([name, value]) => Object.hasOwn(facts, name) && facts[name]?.safeParse(value).success,
        );
        return Object.fromEntries(fitting) as Facts<S>;
      },
    }),
    update: memoryTool(
      defineTool({
        name: 'update_profile',
        description: 'Set or unset lasting facts about this user. Use it only for what the user has said themselves.',
        input: change as unknown as Change<S>,
        effect: 'idempotent',
        approval,
        describe: ({ set, unset }) => `Change the profile: ${[...Object.keys(set), ...unset].join(', ')}`,
        async run({ set, unset }, ctx) {
          await memoryToWrite(ctx).changeFacts(ctx.idempotencyKey, { set: set as JsonObject, unset, ttlMs });
          return null;
        },
      }),
    ),
  };
}
