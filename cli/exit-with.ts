import { messageOf } from '../graph/errors.ts';

export function oneLine(error: unknown): string {
  return messageOf(error).replace(/\s*\n\s*/g, ' ');
}

export function exitWith(error: unknown): never {
  process.stderr.write(`holdpoint: ${oneLine(error)}\n`);
  process.exit(1);
}
