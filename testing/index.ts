export { overRest } from './recordings/over-rest.ts';
export { recordedTools } from './recordings/recorded-tools.ts';
export { readRecordings, type Recording } from './recordings/recording.ts';
export { startReplay } from './recordings/serve-recordings.ts';
export { scriptedModel } from './scripted-model.ts';
export { testKit, type TestKit } from './test-kit.ts';
export type { TestRun } from './test-run.ts';
