export { scriptedModel } from './scripted-model.ts';
export { testKit, type TestKit } from './test-kit.ts';
export type { TestRun } from './test-run.ts';
