export const START = '__start__';
export const END = '__end__';
/** Names the step that undoes the effects of a run that has failed or been cancelled. */
export const UNDO = '__undo__';

/** Runs `node` in the next round with `input` in place of the state. Return several to fan out. */
export class Send {
  constructor(
    readonly node: string,
    readonly input: unknown,
  ) {}
}

export type Destinations = string | Send | readonly (string | Send)[];

/** Returned by a node to update the state and choose where to go, in addition to the node's edges. */
export class Command<Update = never> {
  readonly update: Update | undefined;
  readonly goto: Destinations;

  constructor({ update, goto = [] }: { update?: Update; goto?: Destinations }) {
    this.update = update;
    this.goto = goto;
  }
}
