import { expect, test } from '@jest/globals';
import { baselineText, readBaseline } from '../../../evals/report/baseline.ts';
import { htmlOf } from '../../../evals/report/html.ts';
import { junitOf } from '../../../evals/report/junit.ts';
import { summaryOf } from '../../../evals/report/terminal.ts';
import { play, saved } from '../bank.ts';

const saying = (id: string, model: string) => ({
  id,
  message: 'Hi',
  model,
  expect: { says: 'good' },
  never: { says: 'secret' },
});

async function against(before: object[], now: object[]) {
  const file = saved(baselineText((await play(before)).cases), 'baseline.json');
  return play(now, { baseline: await readBaseline(file) });
}

test('compares with a baseline case by case, where a gain on one line hides no loss on another', async () => {
  const report = await against(
    [
      saying('broke', 'good'),
      saying('traded', 'bad'),
      saying('known', 'bad'),
      saying('mended', 'bad'),
      saying('gone', 'good'),
    ],
    [
      saying('broke', 'bad'),
      saying('traded', 'good secret'),
      saying('known', 'bad'),
      saying('mended', 'good'),
      saying('added', 'bad'),
    ],
  );
  expect(report.cases.map(({ change }) => change)).toEqual(['regressed', 'regressed', 'same', 'improved', 'new']);
  expect(summaryOf(report).split('\n').slice(-6)).toEqual([
    'Better than the baseline: mended',
    'Not in the baseline: added',
    'In the baseline, but not run: gone',
    'Known failures: known',
    '3 cases failed. broke, traded, added',
    '',
  ]);
  expect(junitOf(report)).toMatch(/<testsuites [^>]*tests="5" failures="3" errors="0" skipped="1"/);
});

test('a failure that the baseline knows is no regression, and a JSON report serves as a baseline', async () => {
  const cases = [saying('known', 'bad')];
  const first = await play(cases);
  const baseline = await readBaseline(saved(JSON.stringify(first), 'report.json'));
  expect([first.ok, (await play(cases, { baseline })).ok]).toEqual([false, true]);
  await expect(readBaseline(saved('{}', 'empty.json'))).rejects.toThrow('Make one with --save-baseline.');
});

test("a model's words stay text in every format", async () => {
  const report = await play([saying('<b>退款', '<script>]]>\u001B[2J\u0000\u009B')]);
  const [html, xml, text] = [htmlOf(report), junitOf(report), summaryOf(report)];
  expect(html).toContain('&lt;b&gt;退款');
  expect(xml).toContain('name="&lt;b');
  expect(html + xml).not.toMatch(/<script|<b>退/);
  expect(xml + text).not.toMatch(/[^\P{Cc}\n]/u);
});
