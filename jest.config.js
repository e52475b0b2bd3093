/** @type {import('jest').Config} */
export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts?(x)'],
  // Jest leaves one core free by default, which on two is half of them.
  maxWorkers: '100%',
  // The embedded database is not freed with a test file's context.
  workerIdleMemoryLimit: '1GB',
  testEnvironment: '<rootDir>/test/support/environment.js',
  testTimeout: 60_000,
  setupFilesAfterEnv: ['<rootDir>/test/support/fail-on-console.ts'],
  extensionsToTreatAsEsm: ['.ts', '.tsx'],
  transform: {
    '\\.tsx?$': ['@swc/jest', { jsc: { target: 'es2023', transform: { react: { runtime: 'automatic' } } } }],
  },
  moduleNameMapper: {
    '^holdpoint$': '<rootDir>/index.ts',
    '^holdpoint/agents$': '<rootDir>/agents/index.ts',
    '^holdpoint/ai-sdk$': '<rootDir>/providers/ai-sdk/index.ts',
    '^holdpoint/client$': '<rootDir>/client/index.ts',
    '^holdpoint/testing$': '<rootDir>/testing/index.ts',
  },
};
