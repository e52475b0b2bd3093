/** `costUsd` is null when a model's price is unknown. */
export type Usage = { inputTokens: number; outputTokens: number; costUsd: number | null };

/** Of an answer that came with no count of its tokens, and had a price all the same. */
export const UNCOUNTED: Usage = Object.freeze({ inputTokens: 0, outputTokens: 0, costUsd: null });

/** One unknown price makes the whole cost unknown. */
export function totalUsage(usages: Usage[]): Usage {
  const total = (part: keyof Usage): number => usages.reduce((sum, usage) => sum + (usage[part] ?? 0), 0);
  const costUsd = usages.some((usage) => usage.costUsd === null) ? null : total('costUsd');
  return { inputTokens: total('inputTokens'), outputTokens: total('outputTokens'), costUsd };
}
