export { overRest } from '../replay/over-rest.ts';
export { recordedTools } from '../replay/recorded-tools.ts';
export { readRecordings, type Recording } from '../replay/recording.ts';
export { startReplay } from '../replay/replay.ts';
export { scriptedModel } from './scripted-model.ts';
export { testKit, type TestKit } from './test-kit.ts';
export type { TestRun } from './test-run.ts';
