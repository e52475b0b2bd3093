import type { Embedding } from '../../sdk/memory/store.ts';
import type { Host } from '../execution.ts';
import { addUsage, type Call } from '../journal.ts';

/** Charges the call for it. The list is empty where there is no embedding model, or it is down. */
export async function embed(
  { embedder }: Host,
  call: Call,
  texts: string[],
  signal: AbortSignal,
): Promise<Embedding[]> {
  const answer = await embedder?.embed(texts, signal);
  if (!embedder || !answer) return [];
  addUsage(call, answer.usage);
  return answer.vectors.map((vector) => ({ model: embedder.name, vector }));
}
