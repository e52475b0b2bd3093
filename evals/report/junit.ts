import junit, { type Builder } from 'junit-report-builder';
import type { Report } from './report.ts';
import { printable } from './terminal.ts';
import { failuresOf, labelOf } from './wording.ts';

/** A suite for each file. A failure that the baseline knows is skipped, so that CI agrees with the exit code. */
export function junitOf({ cases }: Report): string {
  // The package's types describe its CommonJS build, where the builder lies one level deeper.
  const builder = (junit as unknown as Builder).newBuilder().name('holdpoint eval');
  for (const file of new Set(cases.map((result) => result.file))) {
    const suite = builder.testSuite().name(file);
    for (const result of cases.filter((each) => each.file === file)) {
      const seconds = result.trials.reduce((sum, { durationMs }) => sum + durationMs, 0) / 1000;
      const test = suite.testCase().className(result.agent).name(result.id).file(file).time(seconds);
      if (result.blocks) test.failure(failuresOf(result).map(printable).join('\n'), labelOf(result));
      else if (!result.passed) test.skipped();
    }
  }
  return builder.build();
}
