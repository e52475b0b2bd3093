import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { useModelServer } from '../providers/openai/ask-once.ts';
import { recordingsIn } from './recordings-dir.ts';

interface Entry {
  file: string;
  status: number;
  content_type: string;
  expected: {
    content: string;
    reasoning: string;
    refusal: string;
    tool_calls: { id: string; name: string; arguments: string }[];
    finish_reason: string | null;
    usage: { prompt_tokens: number; completion_tokens: number; total_tokens?: number } | null;
    error: { message: string } | null;
  };
}

const ERRORS: Record<string, { code: string; transient: boolean }> = {
  'deepseek-400-context-length.json': { code: 'CONTEXT_OVERFLOW', transient: false },
  'deepseek-length.json': { code: 'MODEL_CUT_OFF', transient: false },
  'groq-400-tool-use-failed.json': { code: 'INVALID_TOOL_USE', transient: false },
  'groq-midstream-error.sse': { code: 'INVALID_TOOL_USE', transient: false },
  'openai-400-max-tokens.json': { code: 'MODEL_REQUEST_INVALID', transient: false },
  'openai-length.sse': { code: 'MODEL_CUT_OFF', transient: false },
  'openai-refusal.sse': { code: 'MODEL_REFUSED', transient: false },
  'openrouter-429.json': { code: 'RATE_LIMITED', transient: true },
  'openrouter-midstream-error.sse': { code: 'MODEL_CUT_OFF', transient: false },
};

const folder = recordingsIn('wire');
const manifest: Entry[] = JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8'));
const isFailure = ({ expected }: Entry) => expected.error || expected.refusal || expected.finish_reason === 'length';
const { connect } = useModelServer();

function serve({ file, status, content_type }: Entry) {
  return connect([
    { status, headers: { 'content-type': content_type }, body: readFileSync(join(folder, file), 'utf8') },
  ]);
}

/** Gemini's reasoning is billed, and shows only in the total. */
function usageOf({ expected: { usage } }: Entry) {
  if (!usage) return null;
  const { prompt_tokens: inputTokens, total_tokens = inputTokens + usage.completion_tokens } = usage;
  return { inputTokens, outputTokens: total_tokens - inputTokens, costUsd: null };
}

test('the manifest describes every recorded body', () => {
  const bodies = readdirSync(folder).filter((name) => name !== 'manifest.json');
  expect(manifest.map(({ file }) => file).toSorted()).toEqual(bodies.toSorted());
});

test.each(manifest.filter((entry) => !isFailure(entry)))('$file gives the recorded message', async (entry) => {
  const { complete, tokens } = serve(entry);
  const { message, usage } = await complete();
  const { content, reasoning, tool_calls } = entry.expected;

  expect(message.content ?? '').toBe(content);
  expect(tokens.join('')).toBe(content);
  expect(message.provider?.reasoning_content ?? message.provider?.reasoning ?? '').toBe(reasoning);
  expect((message.tool_calls ?? []).map((call) => ({ id: call.id, ...call.function }))).toEqual(
    tool_calls.map((call) => ({ ...call, id: call.id || expect.stringMatching(/^call_\w+$/) })),
  );
  expect(usage).toEqual(usageOf(entry));
});

test.each(manifest.filter(isFailure))('$file gives the right error', async (entry) => {
  const { error, refusal, finish_reason } = entry.expected;
  const words = finish_reason === 'length' ? 'token limit' : (error?.message ?? refusal);

  await expect(serve(entry).complete()).rejects.toMatchObject({
    ...ERRORS[entry.file]!,
    name: 'ModelError',
    message: expect.stringContaining(words),
    usage: usageOf(entry),
  });
  expect(ERRORS).toHaveProperty([entry.file]);
});
