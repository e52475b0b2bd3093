import type { Json, JsonObject } from '../graph/json.ts';

/** What a scorer is shown: one turn of an eval case, or all of them where the check is the case's own. */
export interface Scored {
  /** What the case gives the scorer, or null. */
  args: Json;
  /** The agent's last words, and all of them. */
  reply: string | null;
  said: string[];
  output: JsonObject;
  /** The calls that were asked for, and the effects that would have been sent. */
  calls: { tool: string; args: Json }[];
  effects: { tool: string; args: Json }[];
  /** Every turn so far, with its action as the case wrote it, such as `{ message }`, and what the tools answered. */
  turns: {
    action: object;
    results: { tool: string; args: Json; result: Json; error: string | null }[];
    said: string[];
  }[];
}

/** `true` is 1 and `false` is 0. The `reason` is shown if the check fails. */
export type Score = boolean | number | { score: boolean | number; reason?: string };

export type Scorer = (scored: Scored) => Score | Promise<Score>;
