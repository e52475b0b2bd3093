import { destination, pino, type Logger } from 'pino';

const GATHER_MS = 10;

/** JSON lines on standard output. Every step logs one, so those of level `info` gather for a moment and share a write. */
export function openLog(level: string): Logger {
  const output = destination({ sync: true });
  const lines: string[] = [];
  function flush(): void {
    if (lines.length > 0) output.write(lines.splice(0).join(''));
  }
  function write(line: string): void {
    const isFirst = lines.push(line) === 1;
    if (!line.startsWith('{"level":"info"')) flush();
    else if (isFirst) setTimeout(flush, GATHER_MS).unref();
  }
  process.on('exit', flush);
  const gathering = { write, flush };
  return pino({ level, formatters: { level: (label) => ({ level: label }) } }, gathering);
}
