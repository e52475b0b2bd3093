import type { z } from 'zod';
import type { Agent } from '../../sdk/agent.ts';
import type { Fault, Path } from '../pattern.ts';
import { faultsOfNames } from './check-names.ts';
import { caseFilesIn, isSuite, readDocuments, type ReportProblem, type CaseDocument } from './documents.ts';
import { caseSchema, suiteSchema, type Case, type Defaults, type WrittenCase } from './schema.ts';

const PROBLEMS_SHOWN = 20;

/** Throws one error for all that is wrong, a line for each, so that no case runs from a file that is half right. */
export async function loadCases(paths: string[], agents: Agent[], scorers: string[] = []): Promise<Case[]> {
  const problems = new Set<string>();
  const cases = new Map<string, Case>();
  for (const file of await caseFilesIn(paths)) {
    const known = problems.size;
    const reportProblem: ReportProblem = (line, message) => void problems.add(`${file}:${line}: ${message}`);
    const found = (await readDocuments(file, reportProblem)).flatMap((written) =>
      casesIn(written, { agents, scorers }, reportProblem),
    );
    if (found.length === 0 && problems.size === known) reportProblem(1, 'The file has no cases.');
    for (const each of found) {
      const first = cases.get(each.id);
      if (first) reportProblem(each.line, `The id "${each.id}" is also used at ${first.file}:${first.line}.`);
      else cases.set(each.id, { ...each, file });
    }
  }
  if (problems.size === 0) return [...cases.values()];
  const more = problems.size > PROBLEMS_SHOWN ? [`… and ${problems.size - PROBLEMS_SHOWN} more.`] : [];
  throw new Error([...[...problems].slice(0, PROBLEMS_SHOWN), ...more].join('\n'));
}

/** A document is one case, a list of them, or `{ defaults, cases }`. */
function casesIn(
  written: CaseDocument,
  { agents, scorers }: { agents: Agent[]; scorers: string[] },
  reportProblem: ReportProblem,
): Omit<Case, 'file'>[] {
  function report(root: Path, { path, message }: Fault): void {
    const place = path.filter((key) => typeof key === 'string').join('.');
    reportProblem(written.lineOf([...root, ...path]), place ? `${place}: ${message}` : message);
  }

  function parse<Value>(schema: z.ZodType<Value>, value: unknown, root: Path): Value | undefined {
    const { data, error } = schema.safeParse(value);
    for (const fault of faultsOf(error?.issues ?? [])) report(root, fault);
    return data;
  }

  function caseAt(root: Path, value: unknown, defaults: Defaults = {}): Omit<Case, 'file'>[] {
    const own = parse(caseSchema, value, root);
    if (!own) return [];
    const { agent = agents.length === 1 ? agents[0]?.name : undefined, ...filled } = withDefaults(own, defaults);
    if (agent === undefined) {
      report(root, { path: [], message: `Name its "agent": one of ${agents.map(({ name }) => name).join(', ')}.` });
      return [];
    }
    for (const fault of faultsOfNames({ ...filled, agent }, agents, scorers))
      report(isInherited(fault.path, own) ? ['defaults'] : root, fault);
    const { message, input, turns = [input ? { input } : { message }], ...rest } = filled;
    return [{ ...rest, agent, turns, line: written.lineOf(root) }];
  }

  const { value } = written;
  if (Array.isArray(value)) return value.flatMap((item, at) => caseAt([at], item));
  if (!isSuite(value)) return caseAt([], value);
  const suite = parse(suiteSchema, value, []);
  return suite?.cases.flatMap((item, at) => caseAt(['cases', at], item, suite.defaults)) ?? [];
}

function withDefaults(own: WrittenCase, defaults: Defaults): WrittenCase {
  const tags = [...new Set([...(defaults.tags ?? []), ...(own.tags ?? [])])];
  return { ...defaults, ...own, tags, tools: { ...defaults.tools, ...own.tools } };
}

function isInherited([field, tool]: Path, own: WrittenCase): boolean {
  return field === 'tools' ? !(String(tool) in (own.tools ?? {})) : field !== undefined && !(field in own);
}

/** A misspelt field is the cause of whatever else seems to be missing, so it is told alone. */
function faultsOf(issues: z.core.$ZodIssue[]): Fault[] {
  const misspelt = issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys'
      ? [{ path: [...issue.path, ...issue.keys.slice(0, 1)], message: issue.message }]
      : [],
  );
  return misspelt.length > 0 ? misspelt : issues;
}
