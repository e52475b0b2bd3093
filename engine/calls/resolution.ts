import type { Json } from '../../graph/json.ts';
import { RESTORED, type Call } from '../journal.ts';

/**
 * What a person's word makes of an effect whose outcome was unknown. One that was held only because of a restore has not
 * failed by not having happened, so it goes on as if it were new.
 */
export function resolutionOf(
  { name, error }: Pick<Call, 'name' | 'error'>,
  happened: boolean,
  result: Json,
): Pick<Call, 'status' | 'result' | 'error'> {
  if (happened) return { status: 'succeeded', result, error: null };
  if (error?.code === RESTORED) return { status: 'pending', result: null, error: null };
  const message = `A person confirmed that "${name}" was not carried out.`;
  return { status: 'failed', result: null, error: { code: 'EFFECT_NOT_DONE', message } };
}
