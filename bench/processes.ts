/** What Linux says of a process. */
import { readFileSync } from 'node:fs';

const MS_PER_TICK = 10;

/** With that of its children, dead or alive: PostgreSQL has one for each connection. */
export function cpuMs(pid: number): number {
  try {
    const [, fields = ''] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ');
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
    const own = fields
      .split(' ')
      .slice(11, 15)
      .map((ticks) => Number(ticks) * MS_PER_TICK);
    return [...own, ...children.map((child) => cpuMs(Number(child)))].reduce((sum, ms) => sum + ms);
  } catch (error) {
    // A child can end between being listed and being read.
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return 0;
    throw error;
  }
}

export function peakMb(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}
