import { readFileSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { Argument, Command, Option } from 'commander';
import { tuneV8 } from '../cli/boot/tune-v8.ts';
import { packagePath } from '../runtime/package.ts';
import { chartOf } from './chart.ts';
import { isMet, markdownOf, type Report } from './report.ts';
import { Servers } from './servers.ts';
import { calls, latency, longRun, throughput } from './workloads/beside-peers.ts';
import { events } from './workloads/events.ts';
import { flood, slowTool, threeWorkers } from './workloads/fleet.ts';
import { fullDatabase } from './workloads/full-database.ts';
import { longThread, slowModel } from './workloads/models.ts';
import { reads } from './workloads/reads.ts';
import { search } from './workloads/search.ts';
import { seats } from './workloads/seats.ts';
import { sleepers } from './workloads/sleepers.ts';

const WORKLOADS = {
  throughput,
  latency,
  'long-run': longRun,
  calls,
  sleepers,
  seats,
  'long-thread': longThread,
  'slow-model': slowModel,
  'full-database': fullDatabase,
  events,
  flood,
  'slow-tool': slowTool,
  'three-workers': threeWorkers,
  reads,
  search,
} satisfies Record<string, (servers: Servers, rounds: number) => Promise<Report>>;

type Workload = keyof typeof WORKLOADS;

const QUICK: Workload[] = ['throughput', 'latency', 'long-run', 'calls', 'seats'];

const program = new Command('npm run bench --')
  .addArgument(new Argument('[workloads...]', 'the default is all').choices(Object.keys(WORKLOADS)))
  .option('--rounds <count>', 'rounds after the warm-up, for the workloads that report medians', Number, 5)
  .addOption(new Option('--quick', `only ${QUICK.join(', ')}, and three rounds`).implies({ rounds: 3 }))
  .option('--chart <file>', 'draw throughput and latency as SVG')
  .parse();
const { rounds, quick, chart } = program.opts<{ rounds: number; quick?: true; chart?: string }>();

// This process sends Holdpoint's requests, on the same cores. Else it would begin each round cold, at Holdpoint's cost.
tuneV8();

const { packages } = JSON.parse(readFileSync(packagePath('bench/package-lock.json'), 'utf8')) as {
  packages: Record<string, { version: string }>;
};
const peers = ['@dbos-inc/dbos-sdk', '@langchain/langgraph'].map(
  (name) => `${name} ${packages[`node_modules/${name}`]?.version}`,
);
const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
process.stdout.write(`${machine}, Node ${process.version}, ${peers.join(', ')}\n\n`);

const reports: Partial<Record<Workload, Report>> = {};
for (const name of (program.args.length > 0 ? program.args : quick ? QUICK : Object.keys(WORKLOADS)) as Workload[]) {
  const report = await Servers.during((servers) => WORKLOADS[name](servers, rounds));
  reports[name] = report;
  process.stdout.write(markdownOf(name, report));
  if (!report.targets.every(isMet)) process.exitCode = 1;
}

if (chart) {
  const panels = [
    {
      title: 'Steps per second, 50 runs in flight (more is better)',
      figure: 'steps/s',
      rows: reports.throughput?.rows,
    },
    { title: 'Milliseconds for one run of ten steps (less is better)', figure: 'p50 ms', rows: reports.latency?.rows },
  ];
  writeFileSync(chart, chartOf(panels.flatMap(({ rows, ...panel }) => (rows ? [{ ...panel, rows }] : []))));
}
