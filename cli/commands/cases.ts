import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, parse } from 'node:path';
import { stringify } from 'yaml';
import { isCaseFile, isJsonLines } from '../../evals/cases/documents.ts';
import type { Draft } from '../../evals/convert/draft.ts';
import { caseFromLog } from '../../evals/convert/from-log.ts';
import { caseFromRun } from '../../evals/convert/from-run.ts';
import { readHistory } from '../../evals/convert/history.ts';
import { printable } from '../../evals/report/terminal.ts';
import { messageOf } from '../../graph/errors.ts';
import { didYouMean } from '../../graph/suggest.ts';
import type { Agent } from '../../sdk/agent.ts';
import { readRecordings } from '../../testing/recordings/recording.ts';
import { latestAgents, withConfig } from '../boot/agents-for-evals.ts';
import { readSettings } from '../boot/settings.ts';
import { exitAfter } from './eval-exit-code.ts';

export interface RunOptions {
  url: string;
  out?: string;
}

export interface LogOptions {
  agent?: string;
  user?: string;
  out?: string;
}

const tell = (message: string): void => void process.stderr.write(`${printable(message)}\n`);

export function fromRuns(runIds: string[], { url, out }: RunOptions): Promise<never> {
  return exitAfter(async () => {
    const key = process.env.HOLDPOINT_KEY;
    if (!key) throw new Error('Set HOLDPOINT_KEY to a key that may read runs, such as that of a viewer.');
    const byThread = new Map<string, Draft>();
    for (const id of runIds) {
      const history = await readHistory({ url, key, retries: 1 }, id).catch((error: unknown) => {
        throw new Error(`Cannot make a case of run ${id} at ${url}. ${messageOf(error)}`, { cause: error });
      });
      byThread.set(history.run.threadId, caseFromRun(history));
    }
    return save([...byThread.values()], out);
  });
}

export function fromLogs(files: string[], { agent: name, user, out }: LogOptions): Promise<never> {
  return exitAfter(() =>
    withConfig(readSettings(process.env), async (config) => {
      const agent = agentNamed(name, latestAgents(config));
      const userId = user ?? (agent.definition.requiresUser ? 'user' : undefined);
      const drafts = new Map<string, Draft>();
      for (const file of files) {
        for (const { id: given, messages } of await readRecordings(file)) {
          const stem = printable(`${parse(file).name}: ${given}`);
          let id = stem;
          for (let copy = 2; drafts.has(id); copy++) id = `${stem} (${copy})`;
          const draft = caseFromLog({ id, messages }, { agent, userId, warn: tell });
          if (draft) drafts.set(id, draft);
        }
      }
      return save([...drafts.values()], out);
    }),
  );
}

function agentNamed(name: string | undefined, agents: Agent[]): Agent {
  const names = agents.map((agent) => agent.name);
  const agent = agents.find((each) => each.name === name || (name === undefined && agents.length === 1));
  if (agent) return agent;
  throw new Error(`--agent must be one of ${names.join(', ')}.${name ? didYouMean(name, names) : ''}`);
}

export function casesText(drafts: Draft[], file = ''): string {
  if (isJsonLines(file)) return drafts.map((draft) => `${JSON.stringify(draft)}\n`).join('');
  return stringify(drafts, { aliasDuplicateObjects: false, lineWidth: 0 });
}

/** Never overwrites a file, since it may hold cases that someone has edited. */
async function save(drafts: Draft[], file: string | undefined): Promise<boolean> {
  if (drafts.length === 0) throw new Error('There is nothing to make a case of.');
  if (file !== undefined && !isCaseFile(file)) throw new Error('--out must name a .yaml or .jsonl file.');
  if (file === undefined) process.stdout.write(casesText(drafts));
  else {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, casesText(drafts, file), { flag: 'wx' }).catch((error: NodeJS.ErrnoException) => {
      throw error.code === 'EEXIST' ? new Error(`${file} exists. Delete it, or name another file.`) : error;
    });
    tell(`Wrote ${drafts.length === 1 ? '1 case' : `${drafts.length} cases`} to ${file}.`);
  }
  return true;
}
