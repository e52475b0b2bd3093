import { randomUUID } from 'node:crypto';
import { interleave, startContender, type Name, type Sample } from '../contenders.ts';
import type { Job, Load } from '../job.ts';
import { median, quantile, type Report, type Row } from '../report.ts';
import type { Servers } from '../servers.ts';

export const MANY_RUNS = { runs: 1000, inFlight: 50, steps: 10, bytes: 200 };
const ONE_AT_A_TIME = { ...MANY_RUNS, runs: 200, inFlight: 1 };
const READS_AND_EFFECT = { ...MANY_RUNS, steps: 4, areCalls: true };
const LONG_RUN = { runs: 1, inFlight: 1, steps: 1000, bytes: 1024 };

export const newJob = (): Job => ({ seed: randomUUID(), steps: MANY_RUNS.steps, bytes: MANY_RUNS.bytes });

const NAMES: Name[] = ['Holdpoint', 'DBOS', 'LangGraph.js', 'Floor'];

export type Figures = Row & Record<'steps/s' | 'p50 ms' | 'bytes/step', number>;

export function figuresOf(name: string, samples: Sample[], { runs, steps }: Load): Figures {
  const perStep = (figure: (sample: Sample) => number): number => median(samples, figure) / (runs * steps);
  const cpu = Object.keys(samples[0]?.cpuMs ?? {}).map((part) => [
    `${part} CPU-ms/step`,
    perStep(({ cpuMs }) => cpuMs[part] ?? NaN),
  ]);
  return {
    '': name,
    'steps/s': 1000 / perStep(({ ms }) => ms),
    'p50 ms': median(samples, ({ latenciesMs }) => quantile(latenciesMs, 0.5)),
    'p99 ms': median(samples, ({ latenciesMs }) => quantile(latenciesMs, 0.99)),
    ...(Object.fromEntries(cpu) as Row),
    'statements/step': perStep(({ statements }) => statements),
    'bytes/step': perStep(({ bytes }) => bytes),
  };
}

/** For each load, the figures of each contender. */
async function compare(servers: Servers, names: Name[], loads: Load[], rounds: number): Promise<Figures[]> {
  const contenders = await Promise.all(names.map((name) => startContender(servers, name)));
  const rows: Figures[] = [];
  for (const load of loads) {
    const samples = await interleave(servers, contenders, load, rounds);
    const label = (name: Name): string => (loads.length > 1 ? `${name}, ${load.steps} steps` : name);
    rows.push(...names.map((name, index) => figuresOf(label(name), samples[index] ?? [], load)));
  }
  return rows;
}

function column(rows: Figures[], figure: 'steps/s' | 'p50 ms' | 'bytes/step'): (name: string) => number {
  return (name) => rows.find((row) => row[''] === name)?.[figure] ?? NaN;
}

export async function throughput(servers: Servers, rounds: number): Promise<Report> {
  const rows = await compare(servers, NAMES, [MANY_RUNS], rounds);
  const speed = column(rows, 'steps/s');
  return {
    rows,
    targets: [
      { what: 'Steps/s, against DBOS', figure: speed('Holdpoint') / speed('DBOS'), atLeast: 2 },
      { what: 'Steps/s, against LangGraph.js', figure: speed('Holdpoint') / speed('LangGraph.js'), atLeast: 4 },
    ],
  };
}

export async function latency(servers: Servers, rounds: number): Promise<Report> {
  const rows = await compare(servers, NAMES, [ONE_AT_A_TIME], rounds);
  const ms = column(rows, 'p50 ms');
  return {
    rows,
    targets: [
      { what: 'Median time, against DBOS', figure: ms('Holdpoint') / ms('DBOS'), atMost: 1.25 },
      { what: 'Median time, against LangGraph.js', figure: ms('Holdpoint') / ms('LangGraph.js'), atMost: 1 },
    ],
  };
}

export async function calls(servers: Servers, rounds: number): Promise<Report> {
  const rows = await compare(servers, ['Holdpoint', 'DBOS'], [READS_AND_EFFECT], rounds);
  const speed = column(rows, 'steps/s');
  return {
    rows,
    targets: [{ what: 'Calls/s, against DBOS', figure: speed('Holdpoint') / speed('DBOS'), atLeast: 1.5 }],
  };
}

export async function longRun(servers: Servers, rounds: number): Promise<Report> {
  const names: Name[] = ['Holdpoint', 'DBOS', 'LangGraph.js, DeltaValue', 'Floor'];
  const rows = await compare(servers, names, [{ ...LONG_RUN, steps: 100 }, LONG_RUN], rounds);
  const [ms, bytes] = [column(rows, 'p50 ms'), column(rows, 'bytes/step')];
  const own = 'Holdpoint, 1000 steps';
  return {
    rows,
    targets: [
      { what: 'MB on disk', figure: (bytes(own) * LONG_RUN.steps) / 1e6, atMost: 2.5 },
      { what: 'Time, against DBOS', figure: ms(own) / ms('DBOS, 1000 steps'), atMost: 1.25 },
      { what: 'Time, against 100 steps', figure: ms(own) / ms('Holdpoint, 100 steps'), atMost: 12 },
    ],
  };
}
