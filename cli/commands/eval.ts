import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { loadCases } from '../../evals/cases/load.ts';
import { evaluateCases, needsJudge, selectCases } from '../../evals/evaluate.ts';
import { baselineText, readBaseline } from '../../evals/report/baseline.ts';
import type { Report } from '../../evals/report/report.ts';
import { progressOn, summaryOf } from '../../evals/report/terminal.ts';
import { packagePath } from '../../runtime/package.ts';
import type { Config } from '../../sdk/config.ts';
import type { Models } from '../../sdk/models/model.ts';
import { latestAgents, withConfig } from '../boot/agents-for-evals.ts';
import { modelsOf } from '../boot/models.ts';
import { readSettings, type Settings } from '../boot/settings.ts';
import { exitAfter } from './eval-exit-code.ts';

const MAX_COUNT = 1000;

export interface EvalOptions {
  only?: string[];
  live?: boolean;
  failTools?: boolean;
  repeat: string;
  concurrency: string;
  baseline?: string;
  saveBaseline?: string;
  json?: string;
  junit?: string;
  html?: string;
}

export function evaluate(paths: string[], options: EvalOptions): Promise<never> {
  return exitAfter(async () => {
    const settings = readSettings(process.env);
    const report = await withConfig(settings, (config) => run(paths, options, config, settings));
    process.stdout.write(summaryOf(report));
    await writeReports(report, options);
    return report.ok;
  });
}

/** In Holdpoint's own repository, the cases are beside the bundled agents. */
function defaultFolder(): string {
  return resolve('agents') === packagePath('agents') ? 'agents' : 'evals';
}

async function run(paths: string[], options: EvalOptions, config: Config, settings: Settings): Promise<Report> {
  const counts = {
    repeat: countOf('--repeat', options.repeat),
    concurrency: countOf('--concurrency', options.concurrency),
  };
  const agents = latestAgents(config);
  const all = await loadCases(paths.length > 0 ? paths : [defaultFolder()], agents, Object.keys(config.scorers ?? {}));
  const cases = options.only ? selectCases(all, options.only) : all;
  const baseline = options.baseline === undefined ? undefined : new Map(await readBaseline(options.baseline));
  // A case that was only filtered out is not missing.
  for (const each of all) if (!cases.includes(each)) baseline?.delete(each.id);
  return evaluateCases(cases, {
    ...counts,
    agents,
    modelNames: ['default', ...Object.keys(config.models ?? {})],
    live: options.live ? liveModels(config, settings) : undefined,
    scorers: config.scorers,
    judges: cases.some(needsJudge) ? modelsOf(config.models, settings) : undefined,
    failTools: options.failTools ?? false,
    baseline,
    onResult: progressOn(process.stderr, cases.length),
  });
}

function countOf(option: string, given: string): number {
  if (/^\d+$/.test(given) && Number(given) >= 1 && Number(given) <= MAX_COUNT) return Number(given);
  throw new Error(`${option} must be a whole number from 1 to ${MAX_COUNT}.`);
}

function liveModels(config: Config, settings: Settings): Models {
  const models = modelsOf(config.models, settings);
  if (models.size > 0) return models;
  throw new Error(
    '--live needs a model. Set OPENAI_MODEL with OPENAI_API_KEY or OPENAI_BASE_URL, or "models" in the config.',
  );
}

async function writeReports(report: Report, { only, saveBaseline, json, junit, html }: EvalOptions): Promise<void> {
  if (saveBaseline) {
    // The cases that were filtered out keep their scores.
    const baseline = new Map(only && existsSync(saveBaseline) ? await readBaseline(saveBaseline) : []);
    for (const { id, scores } of report.cases) baseline.set(id, scores);
    await write(saveBaseline, baselineText([...baseline].map(([id, scores]) => ({ id, scores }))));
  }
  if (json) await write(json, `${JSON.stringify(report, null, 2)}\n`);
  if (junit) await write(junit, (await import('../../evals/report/junit.ts')).junitOf(report));
  if (html) await write(html, (await import('../../evals/report/html.ts')).htmlOf(report));
}

async function write(file: string, text: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, text);
}
