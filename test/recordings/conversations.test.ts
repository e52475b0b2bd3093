import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { defineAgent, textOf, toolLoop } from 'holdpoint';
import { overRest, readRecordings, recordedTools, startReplay } from 'holdpoint/testing';
import pLimit from 'p-limit';
import type { ApprovalView } from '../../api/types.ts';
import { useStack } from '../support/stack.ts';
import { recordingsIn } from './recordings-dir.ts';

const AT_ONCE = 10;
const writes = (name: string) => /^(cancel|exchange|modify|return)_/.test(name);

const folder = recordingsIn('conversations');
const replay = await startReplay();
afterAll(() => replay.close());

const sets = await Promise.all(
  readdirSync(folder)
    .filter((file) => file.endsWith('.jsonl'))
    .map(async (file) => {
      const recordings = await readRecordings(join(folder, file));
      const specs = JSON.parse(readFileSync(join(folder, file.replace(/jsonl$/, 'tools.json')), 'utf8'));
      const system = textOf(recordings[0]?.messages.find(({ role }) => role === 'system'));
      const graph = toolLoop({ system, tools: recordedTools(specs, { url: replay.url, writes }) });
      return { file, recordings, agent: defineAgent({ name: file.replaceAll('.', '-'), graph }) };
    }),
);
const stack = useStack({
  config: { agents: sets.map(({ agent }) => agent) },
  env: { OPENAI_BASE_URL: replay.url, OPENAI_MODEL: 'recorded' },
});

test.each(sets)(
  'every conversation of $file ends with its recorded replies, and makes each recorded call once',
  async ({ file, recordings, agent }) => {
    const converse = overRest({ url: stack.url, key: stack.key, agent: agent.name });
    const results = await pLimit(AT_ONCE).map(recordings, (recording) => replay.play(recording, converse));
    expect(results.filter(({ faults }) => faults.length > 0)).toEqual([]);

    const callsOf = recordings.map(({ messages }) => messages.flatMap(({ tool_calls = [] }) => tool_calls));
    expect(results.map(({ calls }) => calls)).toEqual(callsOf.map(({ length }) => length));
    const approved = await stack.list<ApprovalView>('/v1/approvals?status=approved');
    const gated = callsOf.flat().filter((call) => writes(call.function.name)).length;
    expect(approved.filter((approval) => approval.agent === agent.name)).toHaveLength(gated);

    const replies = results.reduce((sum, result) => sum + result.replies, 0);
    process.stdout.write(
      `${file}: ${results.length} conversations, ${replies} replies, ${callsOf.flat().length} calls, ${gated} approved\n`,
    );
  },
  900_000,
);
