// Usage: node scripts/test.js <suite> [Jest arguments]
import { availableParallelism } from 'node:os';
import config from '../jest.config.js';
import { unitTests } from './unit-tests.js';

const folders = (...names) => names.map((name) => `<rootDir>/test/${name}/`);

const ON_SERVERS = {
  globalSetup: '<rootDir>/test/support/start-servers.ts',
  globalTeardown: '<rootDir>/test/support/stop-servers.ts',
};

const OWN_SUITES = folders(
  'browser',
  'faults',
  'live',
  'medusa',
  'package',
  'python',
  'recordings',
  'servers',
  'shopify',
);
/** These start programs that need a database or the generated client, or load packages that take seconds. */
const NOT_UNIT = [...folders('scripts', 'providers/ai-sdk', 'providers/adopt'), '<rootDir>/test/sdk/docs.test.ts'];

const [suite, ...args] = process.argv.slice(2);
if (suite !== 'unit' && suite !== 'shopify') await import('./ensure-built.js');

const SUITES = {
  // Some of these wait for a child process or a timer, so an extra worker has something to do.
  unit: {
    maxWorkers: availableParallelism() + 1,
    testMatch: suite === 'unit' ? unitTests() : [],
    testPathIgnorePatterns: [...OWN_SUITES, ...NOT_UNIT],
  },
  embedded: { testPathIgnorePatterns: OWN_SUITES },
  servers: { ...ON_SERVERS, testMatch: ['**/test/{conformance,integration,servers}/**/*.test.ts'] },
  browser: { roots: folders('browser') },
  faults: { roots: folders('faults'), maxWorkers: 2 },
  medusa: { ...ON_SERVERS, globalSetup: '<rootDir>/test/medusa/install.ts', roots: folders('medusa') },
  live: { globalSetup: '<rootDir>/test/live/install.ts', roots: folders('live'), testTimeout: 1_800_000 },
  python: { globalSetup: '<rootDir>/test/python/install.ts', roots: folders('python'), testTimeout: 1_200_000 },
  shopify: { roots: folders('shopify') },
  package: { roots: folders('package') },
  recordings: { ...ON_SERVERS, roots: folders('recordings') },
};

// By default V8 optimises much of PGlite's code that a short-lived process never runs again. Jest's workers inherit this.
process.execArgv.push('--wasm-tiering-budget=50000000');

const jest = await import('jest');
await jest.run(['--config', JSON.stringify({ ...config, ...SUITES[suite], rootDir: process.cwd() }), ...args]);
