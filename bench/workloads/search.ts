import { multiply } from '../../test/support/multiply.ts';
import { untilSealed } from '../contenders.ts';
import { launch, newCaller } from '../holdpoint.ts';
import { medianMs, type Report } from '../report.ts';
import { scalar, type Servers } from '../servers.ts';

/** Each copy has two runs and ten audit records. */
const COPIES = Number(process.env.SEARCH_COPIES ?? 100_000);
const FIRST_ORDER = 1_000_000;
/** One order, one customer, a word of every run, of the oldest tenth and of none, and two common words that never meet. */
const QUERIES = [
  `#${FIRST_ORDER + 7}`,
  `订单${FIRST_ORDER + 7}`,
  'customer7',
  'order',
  'early',
  'nothing',
  'cable grinder',
];

/** What the dashboard's search asks for, all at once. */
const SEARCH_PAGE = ['/v1/runs?limit=10&q=', '/v1/approvals?limit=10&about=', '/v1/ledger?limit=10&q='];

export async function search(servers: Servers, rounds: number): Promise<Report> {
  const database = await servers.newDatabase();
  const { sql } = database;
  const maker = await launch(servers, database, 'start');
  const caller = await newCaller(maker);
  await caller.ask({ agent: 'ask' });
  const { id } = await caller.ask({ agent: 'ask' });
  await maker.decide((await maker.pendingApproval(id)).id, 'approve');
  await maker.ended(id);
  await maker.kill('SIGTERM');
  await multiply(sql, COPIES);
  // The copies get sums and words of their own, and the worker indexes them as it would after an upgrade.
  await sql.query(`
    TRUNCATE run_terms, search_progress;
    UPDATE calls SET amount = 2000, currency = 'USD', sent_at = finished_at WHERE effect IS NOT NULL AND status = 'succeeded';
    UPDATE runs SET user_id = 'customer' || n % 20000, input = json_build_object('result', concat_ws(' ',
      'Please refund order', ${FIRST_ORDER} + n, CASE WHEN n % 2 = 0 THEN 'a cable is missing' ELSE 'the grinder is broken' END,
      CASE WHEN n < ${COPIES} / 5 THEN 'early' END, '订单少了一根线'))
    FROM (SELECT id, row_number() OVER (ORDER BY id) AS n FROM runs) AS numbered WHERE runs.id = numbered.id`);

  const began = performance.now();
  const holdpoint = await launch(servers, database, 'start');
  await untilSealed(database);
  const seconds = (performance.now() - began) / 1000;
  await sql.query('VACUUM ANALYZE');

  const rows: {
    q: string;
    'runs on its first page': number;
    'runs ms': number;
    'audit ms': number;
    'page ms': number;
  }[] = [];
  for (const q of QUERIES) {
    const read = (list: string): Promise<{ data: unknown[] }> => holdpoint.get(`/v1/${list}q=${encodeURIComponent(q)}`);
    rows.push({
      q,
      'runs on its first page': (await read('runs?')).data.length,
      'runs ms': await medianMs(rounds, () => read('runs?')),
      'audit ms': await medianMs(rounds, () => read('audit?order=desc&')),
      'page ms': await medianMs(rounds, () =>
        Promise.all(SEARCH_PAGE.map((path) => holdpoint.get(path + encodeURIComponent(q)))),
      ),
    });
  }
  if (rows[0]?.['runs on its first page'] !== 1) throw new Error('The search did not find the order.');
  const payments = await holdpoint.get<{ data: unknown[] }>('/v1/ledger?q=order');
  if (payments.data.length === 0) throw new Error('The search found no payment.');
  const slowest = Math.max(...rows.flatMap((row) => [row['runs ms'], row['audit ms'], row['page ms']]));
  const millions = (await scalar(sql, 'SELECT count(*) FROM audit_records')) / 1e6;
  return {
    rows,
    targets: [
      { what: 'Ms for the slowest search', figure: slowest, atMost: 300 },
      { what: 'Millions of audit records', figure: millions, atLeast: 1 },
      { what: 'Seconds to seal and index them', figure: seconds, atMost: 120 },
    ],
  };
}
