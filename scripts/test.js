// Usage: node scripts/test.js <suite> [Jest arguments]
import './ensure-built.js';
import config from '../jest.config.js';

const folders = (...names) => names.map((name) => `<rootDir>/test/${name}/`);

const SUITES = {
  embedded: { testPathIgnorePatterns: folders('browser', 'faults', 'package', 'recordings', 'servers') },
  servers: {
    testMatch: ['**/test/{integration,servers}/**/*.test.ts'],
    globalSetup: '<rootDir>/test/support/start-servers.ts',
    globalTeardown: '<rootDir>/test/support/stop-servers.ts',
  },
  browser: { roots: folders('browser') },
  faults: { roots: folders('faults'), maxWorkers: 2 },
  package: { roots: folders('package') },
  recordings: { roots: folders('recordings') },
};

// By default V8 optimises much of PGlite's code that a short-lived process never runs again. Jest's workers inherit this.
process.execArgv.push('--wasm-tiering-budget=50000000');

const [suite, ...args] = process.argv.slice(2);
const jest = await import('jest');
await jest.run(['--config', JSON.stringify({ ...config, ...SUITES[suite], rootDir: process.cwd() }), ...args]);
