import { randomBytes } from 'node:crypto';
import { ModelError } from '../../sdk/errors.ts';
import { withDistinctIds, type SentCall, type SentMessage } from '../../sdk/models/history.ts';
import type { ModelAnswer } from '../../sdk/models/model.ts';
import type { Usage } from '../../sdk/models/usage.ts';
import type { TokenCounts } from './cost.ts';
import { errorOf, type ProviderFault } from './errors.ts';

/** An answer as far as it has arrived. */
export interface Draft {
  text: string;
  refusal: string;
  calls: SentCall[];
  /** Unset until the provider says why it stopped. */
  ending?: 'complete' | 'length' | 'filtered' | undefined;
  tokens?: TokenCounts | undefined;
  /** What the provider wants back on later turns. */
  kept: Record<string, unknown>;
  fault?: ProviderFault;
}

export function emptyDraft(): Draft {
  return { text: '', refusal: '', calls: [], kept: {} };
}

/** The provider's own fields in a message, if this model wrote it. Another model would refuse them. */
export function keptFor(model: string, { provider }: SentMessage): Record<string, unknown> {
  return provider?.model === model ? provider : {};
}

/** The message of a whole answer. Anything less is an error, so that half a tool call never runs. */
export function answerOf(
  draft: Draft,
  { name, model }: { name: string; model: string },
  usage: Usage | null,
): ModelAnswer {
  const { text, refusal, ending, fault, kept } = draft;
  if (ending === 'length') {
    throw new ModelError('MODEL_CUT_OFF', `Model "${name}" reached its token limit before it finished.`, { usage });
  }
  if (fault) throw errorOf(name, { fault }, usage);
  if (refusal || ending === 'filtered') {
    throw new ModelError('MODEL_REFUSED', `Model "${name}" refused: ${refusal || 'a content filter stopped it.'}`, {
      usage,
    });
  }
  if (!ending) {
    throw new ModelError('STREAM_CUT', `The answer of model "${name}" broke off.`, { usage, transient: true });
  }
  const calls = withDistinctIds(draft.calls, () => `call_${randomBytes(12).toString('hex')}`);
  for (const call of calls) if (!call.function.arguments?.trim()) call.function.arguments = '{}';
  return {
    message: {
      role: 'assistant',
      ...(calls.length > 0 ? { content: text || null, tool_calls: calls } : { content: text }),
      ...(Object.keys(kept).length > 0 && { provider: { model, ...kept } }),
    },
    usage,
  };
}
