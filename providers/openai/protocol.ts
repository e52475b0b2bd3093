import type { SentCall } from '../../sdk/models/history.ts';
import type { ModelRequest } from '../../sdk/models/model.ts';

/** An error as providers word it, in a response's body or inside a stream. */
export interface ProviderFault {
  message?: unknown;
  code?: unknown;
  type?: unknown;
  param?: unknown;
  status_code?: unknown;
}

export interface TokenCounts {
  input: number;
  /** The part of `input` that the provider had cached. */
  cached: number;
  output: number;
}

/** An answer as far as it has arrived. */
export interface Draft {
  text: string;
  refusal: string;
  calls: SentCall[];
  /** Unset until the provider says why it stopped. */
  ending?: 'complete' | 'length' | 'filtered';
  tokens?: TokenCounts;
  /** What the provider wants back on later turns. */
  kept: Record<string, unknown>;
  fault?: ProviderFault;
}

/** Something in a request that some servers refuse, and that we can do without. */
export type Quirk = 'max_tokens' | 'temperature' | 'stream_options' | 'json_schema' | 'broken_arguments';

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

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** The provider's own fields in a message, if this model wrote it. Another model would refuse them. */
export function keptFor(model: string, { provider }: ModelRequest['messages'][number]): Record<string, unknown> {
  return provider?.model === model ? provider : {};
}
