import type { ModelRequest } from '../../sdk/models/model.ts';
import type { Draft } from '../common/draft.ts';
import type { Quirk } from '../common/quirks.ts';

export interface Target {
  model: string;
  refused: ReadonlySet<Quirk>;
}

export interface Protocol {
  path: string;
  body(request: ModelRequest, target: Target): object;
  /** Gives the function that adds each event of a stream, or a whole body, to the draft. */
  reader(draft: Draft, onText: (text: string) => void): (event: never) => void;
}
