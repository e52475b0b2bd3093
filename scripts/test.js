// Usage: node scripts/test.js <suite> [Jest arguments]
import './ensure-built.js';
import config from '../jest.config.js';

const folders = (...names) => names.map((name) => `<rootDir>/test/${name}/`);

const ON_SERVERS = {
  globalSetup: '<rootDir>/test/support/start-servers.ts',
  globalTeardown: '<rootDir>/test/support/stop-servers.ts',
};

const SUITES = {
  embedded: { testPathIgnorePatterns: folders('browser', 'faults', 'package', 'recordings', 'servers') },
  servers: { ...ON_SERVERS, testMatch: ['**/test/{integration,servers}/**/*.test.ts'] },
  browser: { roots: folders('browser') },
  faults: { roots: folders('faults'), maxWorkers: 2 },
  package: { roots: folders('package') },
  recordings: { ...ON_SERVERS, roots: folders('recordings') },
};

// By default V8 optimises much of PGlite's code that a short-lived process never runs again. Jest's workers inherit this.
process.execArgv.push('--wasm-tiering-budget=50000000');

const [suite, ...args] = process.argv.slice(2);
const jest = await import('jest');
await jest.run(['--config', JSON.stringify({ ...config, ...SUITES[suite], rootDir: process.cwd() }), ...args]);
