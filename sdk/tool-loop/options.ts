import { z } from 'zod';
import type { Message } from '../../graph/messages.ts';
import { modelCacheSchema } from '../cache.ts';
import type { Context, ModelOptions } from '../context.ts';
import { checkDefinition } from '../errors.ts';
import { windowOptionsSchema, type WindowOptions } from '../memory/window.ts';
import { parametersOf } from '../models/json-schema.ts';
import { tuningShape, type ToolChoice, type Tuning } from '../models/tuning.ts';
import { callback, count, identifier, timeout } from '../policies.ts';
import type { Tool } from '../tool.ts';

export interface Conversation {
  readonly messages: Message[];
  /** Only with `memory`. */
  readonly summary?: unknown;
}

export interface ToolLoopOptions<State extends Conversation = Conversation>
  extends Pick<ModelOptions, 'model' | 'timeoutMs' | 'cache'>, Tuning {
  /** For the first turn of each run. A model that must always call a tool could never reply. */
  toolChoice?: ToolChoice;
  /** Sent first on every turn, and not stored in the thread. */
  system?: string | ((state: State, ctx: Context) => string | Promise<string>);
  tools?: readonly Tool[];
  /** Sends a running summary and the recent turns, in place of the whole conversation. */
  memory?: boolean | WindowOptions;
  /** How often the model may be asked in one run. The default is 25. */
  maxTurns?: number;
  /** In characters. The model gets an excerpt of a longer result. The default is 40,000. */
  maxResultLength?: number;
  /** The rounds that the loop may take. The default is 50, or twice `maxTurns` if that is more. */
  rounds?: number;
  /** The reply of a run that reaches either. */
  limitReply?: string;
  /** With `false`, the loop goes on while a call waits for its approval, and is given the result in a later run. */
  waitForApproval?: boolean;
  /** When to give the thread to staff, and what the user is then told. `false` never does. */
  handOff?: false | { invalidTurns?: number; outages?: number; reply?: string };
}

export interface Wiring {
  /** The names of the two nodes in your graph. The defaults are `model` and `tool`. */
  modelNode?: string;
  toolNode?: string;
  /** Where the run goes after the reply. The default is END. */
  next?: string;
}

export type LoopSettings<State extends Conversation> = Pick<ToolLoopOptions<State>, 'system' | 'maxResultLength'> &
  Required<Pick<ToolLoopOptions, 'maxTurns' | 'rounds' | 'limitReply' | 'waitForApproval'>> & {
    asking: Omit<ModelOptions, 'messages' | 'tools'> & { tools: Tool[] };
    tools: ReadonlyMap<string, Tool>;
    window: WindowOptions | undefined;
    handOff: { invalidTurns: number; outages: number; reply: string } | undefined;
  };

const DEFAULT_TURNS = 25;
const DEFAULT_ROUNDS = 50;
const LIMIT_REPLY = 'I reached my limit of steps before I could finish. What I have done so far stands. Shall I go on?';
const HAND_OFF = {
  invalidTurns: 2,
  outages: 3,
  reply: 'I could not finish this, so I have passed it to a person, with a note of what I tried.',
};

const optionsSchema = z
  .strictObject({
    system: z.union([z.string(), callback]),
    tools: z.array(z.looseObject({ definition: z.looseObject({}, 'expected a tool made by defineTool') })),
    model: identifier,
    ...tuningShape,
    timeoutMs: timeout,
    cache: modelCacheSchema,
    memory: z.union([z.boolean(), windowOptionsSchema]),
    maxTurns: count,
    maxResultLength: count,
    rounds: count,
    limitReply: z.string().min(1),
    waitForApproval: z.boolean(),
    handOff: z.union([
      z.literal(false),
      z.strictObject({ invalidTurns: count, outages: count, reply: z.string().min(1) }).partial(),
    ]),
  })
  .partial();

export function settingsOf<State extends Conversation>(options: ToolLoopOptions<State>): LoopSettings<State> {
  checkDefinition(optionsSchema, options, 'The tool loop');
  const {
    system,
    maxTurns = DEFAULT_TURNS,
    maxResultLength,
    rounds,
    limitReply = LIMIT_REPLY,
    waitForApproval = true,
    handOff = {},
    memory,
    ...asking
  } = options;
  const tools = [...new Set(options.tools)];
  // A tool that no model could call is refused now, and not in the first run.
  for (const tool of tools) parametersOf(tool);
  const { invalidTurns = HAND_OFF.invalidTurns, outages = HAND_OFF.outages, reply = HAND_OFF.reply } = handOff || {};
  return {
    system,
    maxTurns,
    maxResultLength,
    limitReply,
    waitForApproval,
    rounds: rounds ?? Math.max(DEFAULT_ROUNDS, 2 * maxTurns),
    asking: { ...asking, tools },
    window: memory ? { model: asking.model, ...(memory !== true && memory) } : undefined,
    tools: new Map(tools.map((tool) => [tool.name, tool])),
    handOff: handOff ? { invalidTurns, outages, reply } : undefined,
  };
}

/** Kept on the tool node of a loop that does not wait for approvals, so that its agent gets what that takes. */
export type Deferral = Pick<ToolLoopOptions, 'maxResultLength'>;

export function deferralOf(node: object): Deferral | undefined {
  return (node as { deferral?: Deferral }).deferral;
}
