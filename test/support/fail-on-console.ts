import { format } from 'node:util';
import { afterAll, afterEach } from '@jest/globals';

// Output is collected, not thrown on the spot, since the code that printed it could catch the error.
const printed: string[] = [];

for (const method of ['debug', 'error', 'info', 'log', 'warn'] as const) {
  console[method] = (...args: unknown[]) => {
    printed.push(`console.${method}: ${format(...args)}`);
  };
}

function failIfPrinted(): void {
  if (printed.length > 0) throw new Error(`Tests must not write to the console.\n${printed.splice(0).join('\n')}`);
}

afterEach(failIfPrinted);
afterAll(failIfPrinted);
