/** One page with no script and nothing to fetch. Every value goes through Mustache's escaping. */
import Mustache from 'mustache';
import { METRICS } from '../trial/checks.ts';
import type { SeenCall } from '../trial/observe.ts';
import type { Trial } from '../trial/run-trial.ts';
import { hasPassed, type CaseResult, type Report } from './report.ts';
import { conclusionOf, conditionsOf, failuresOf, figuresOf, labelOf } from './wording.ts';

const TEMPLATE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Evals: {{conclusion}}</title>
<style>
  :root { color-scheme: light dark; --faint: light-dark(#59636e, #9ea7b3); --rule: light-dark(#d8dee4, #3d444d);
    --good: light-dark(#116329, #56d364); --bad: light-dark(#b31d28, #ff8a82); --known: light-dark(#7d4e00, #e3b341); }
  body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
  h1 { margin: 0; font-size: 1.6rem; } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; }
  .good { color: var(--good); } .bad { color: var(--bad); } .known { color: var(--known); } small, dt { color: var(--faint); }
  .figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(8.5rem, 1fr)); gap: .6rem; margin: 1.2rem 0; }
  .figures div { border: 1px solid var(--rule); border-radius: 8px; padding: .6rem .8rem; }
  .figures b { display: block; font-size: 1.4rem; }
  details { border-top: 1px solid var(--rule); } details[open] { padding-bottom: 1rem; }
  summary { cursor: pointer; padding: .45rem 0; } summary b { display: inline-block; min-width: 6.5rem; }
  summary .scores { float: right; font-size: .85rem; } .scores span { margin-left: .8rem; }
  details > :not(summary) { margin: .5rem 0 0 1.1rem; } ul { padding-left: 1.1rem; }
  dl { display: grid; grid-template-columns: 6.5rem minmax(0, 1fr); gap: .15rem .6rem; border-left: 3px solid var(--rule); padding-left: .8rem; }
  dd { margin: 0; } dd, li { white-space: pre-wrap; unicode-bidi: plaintext; } .code, li { font: 13px/1.7 ui-monospace, monospace; }
</style>
<main>
<h1 class="{{tone}}">{{conclusion}}</h1>
<small>holdpoint eval, {{createdAt}}: {{conditions}}</small>
<section class="figures">{{#figures}}<div>{{title}}<b>{{value}}</b><small>{{detail}}</small></div>{{/figures}}</section>
{{#missing}}<p>In the baseline, but not run: {{missing}}</p>{{/missing}}
{{#groups}}
<h2>{{title}}</h2>
{{#cases}}
<details{{#isOpen}} open{{/isOpen}}>
<summary><b class="{{tone}}">{{label}}</b> <bdi>{{id}}</bdi>
<span class="scores">{{#scores}}<span class="{{tone}}">{{text}}</span> {{/scores}}</span></summary>
<p>{{description}} <small>{{about}}</small></p>
{{#failures.length}}<ul class="bad">{{#failures}}<li>{{.}}</li>{{/failures}}</ul>{{/failures.length}}
{{#turns}}<dl>{{#rows}}<dt>{{name}}</dt><dd class="{{style}}">{{text}}</dd>{{/rows}}</dl>{{/turns}}
</details>
{{/cases}}
{{/groups}}
</main>
</html>
`;

export function htmlOf(report: Report): string {
  const failed = report.cases.filter(({ passed }) => !passed);
  const groups = [
    { title: 'Failed', cases: failed.toSorted((a, b) => Number(b.blocks) - Number(a.blocks)).map(caseView) },
    { title: 'Passed', cases: report.cases.filter(({ passed }) => passed).map(caseView) },
  ];
  return Mustache.render(TEMPLATE, {
    tone: report.ok ? 'good' : 'bad',
    conclusion: conclusionOf(report),
    createdAt: report.createdAt,
    conditions: conditionsOf(report),
    figures: figuresOf(report),
    missing: report.missing.join(', '),
    groups: groups.filter(({ cases }) => cases.length > 0),
  });
}

function caseView(result: CaseResult): object {
  const { id, description = '', agent, file, line, tags = [], scores, passed, blocks, trials } = result;
  const shown = trials.find((trial) => !hasPassed(trial)) ?? trials[0];
  return {
    id,
    description,
    about: [agent, `${file}:${line}`, ...tags].join(' · '),
    label: labelOf(result),
    tone: passed ? 'good' : blocks ? 'bad' : 'known',
    isOpen: blocks,
    scores: METRICS.flatMap((name) => {
      const score = scores[name];
      const text = `${name} ${Math.round((score ?? 0) * trials.length)}/${trials.length}`;
      return score === undefined ? [] : { text, tone: score === 1 ? 'good' : 'bad' };
    }),
    failures: failuresOf(result),
    turns: shown?.turns.map((turn) => ({ rows: rowsOf(turn).filter(({ text }) => text) })) ?? [],
  };
}

type Row = { name: string; text: string; style: string };

function rowsOf(turn: Trial['turns'][number]): Row[] {
  const code = (name: string, lines: string[]): Row => ({ name, text: lines.join('\n'), style: 'code' });
  const called = ({ tool, args }: SeenCall): string => `${tool} ${JSON.stringify(args)}`;
  const { message, wait, ...other } = turn.action;
  return [
    { name: 'user', text: message ?? '', style: '' },
    code('wait', wait === undefined ? [] : [`${wait / 1000} s`]),
    ...Object.entries(other).map(([name, value]) => code(name, [JSON.stringify(value)])),
    code('path', [turn.path.join(' → ')]),
    code('calls', turn.calls.map(called)),
    code('effects', turn.effects.map(called)),
    code('approvals', turn.approvals.map(called)),
    code(
      'started',
      turn.started.map(({ agent, status, path }) => `${agent}, ${status}: ${path.join(' → ')}`),
    ),
    code('run', turn.status ? [[turn.status, turn.error, JSON.stringify(turn.output)].filter(Boolean).join(' ')] : []),
    { name: 'agent', text: turn.said.join('\n'), style: '' },
  ];
}
