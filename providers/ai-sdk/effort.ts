import type { AiSdkModel } from '../../sdk/models/model.ts';
import type { ProviderOptions, ReasoningEffort } from '../../sdk/models/tuning.ts';

/** Tokens of thought, for the models that take a budget. Anthropic's least is 1,024, and Gemini Flash's most 24,576. */
const BUDGETS = { none: 0, minimal: 1024, low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 24_576 };
/** Claude up to 4.5. Later ones take an effort, so this list will not grow. */
const CLAUDE_WITH_BUDGET = /claude-(3|(opus|sonnet|haiku)-4([-.][015])?(-\d{8}|@|$))/;

/** An effort as each provider of `ai` 6 spells it. */
export function effortOptions(effort: ReasoningEffort, { provider, modelId }: AiSdkModel): ProviderOptions {
  if (provider.includes('anthropic')) return { anthropic: claudeThinking(effort, modelId) };
  if (provider.includes('bedrock')) {
    if (!modelId.includes('claude')) {
      return effort === 'none' ? {} : { bedrock: { reasoningConfig: { maxReasoningEffort: atLeastLow(effort) } } };
    }
    const { thinking, effort: maxReasoningEffort } = claudeThinking(effort, modelId);
    return { bedrock: { reasoningConfig: { ...thinking, ...(maxReasoningEffort && { maxReasoningEffort }) } } };
  }
  if (provider.startsWith('google')) {
    const thinkingLevel = effort === 'none' ? 'minimal' : effort === 'xhigh' || effort === 'max' ? 'high' : effort;
    const takesBudget = modelId.includes('gemini-2');
    const thinkingConfig: Record<string, string | number> = takesBudget
      ? { thinkingBudget: BUDGETS[effort] }
      : { thinkingLevel };
    return { [provider.includes('vertex') ? 'vertex' : 'google']: { thinkingConfig } };
  }
  // OpenAI's spelling, which xAI, Groq and the compatible providers share. Azure's chat models read OpenAI's options.
  const [name = provider] = provider.split('.');
  return { [name]: { reasoningEffort: effort }, ...(name === 'azure' && { openai: { reasoningEffort: effort } }) };
}

function claudeThinking(
  effort: ReasoningEffort,
  modelId: string,
): { thinking: Record<string, string | number>; effort?: string } {
  if (effort === 'none') return { thinking: { type: 'disabled' } };
  if (CLAUDE_WITH_BUDGET.test(modelId)) return { thinking: { type: 'enabled', budgetTokens: BUDGETS[effort] } };
  return { thinking: { type: 'adaptive' }, effort: atLeastLow(effort) };
}

function atLeastLow(effort: ReasoningEffort): string {
  return effort === 'minimal' ? 'low' : effort;
}
