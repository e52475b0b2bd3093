import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { Pool } from 'pg';
import { batched } from '../../runtime/db/batch.ts';
import { payload, type Engine, type Job } from '../job.ts';

type Step = Job & { step: number };

/** The least that a job and a commit for each step can cost: no API, no fence, no audit and no recovery. */
export async function floor(databaseUrl: string, redisUrl: string): Promise<Engine> {
  const pool = new Pool({ connectionString: databaseUrl });
  await pool.query('CREATE TABLE steps (run uuid, step int, text text, PRIMARY KEY (run, step))');
  const connection = new Redis(redisUrl, { maxRetriesPerRequest: null });
  const queue = new Queue<Step>('floor', { connection });
  const endings = new Map<string, () => void>();

  const commit = batched(async (steps: Step[]) => {
    await pool.query({
      name: 'commit',
      text: 'INSERT INTO steps SELECT * FROM unnest($1::uuid[], $2::int[], $3::text[])',
      values: [
        steps.map(({ seed }) => seed),
        steps.map(({ step }) => step),
        steps.map((job) => payload(job, job.step)),
      ],
    });
    const next = steps.filter(({ step, steps: count }) => step + 1 < count);
    await queue.addBulk(next.map((job) => ({ name: 'append', data: { ...job, step: job.step + 1 } })));
    for (const job of steps) if (!next.includes(job)) endings.get(job.seed)?.();
    return steps;
  });
  const options = { connection, concurrency: 50, removeOnComplete: { count: 1000 } };
  await new Worker<Step>('floor', ({ data }) => commit(data).then(() => {}), options).waitUntilReady();

  return {
    async run(job) {
      const ended = new Promise<void>((resolve) => endings.set(job.seed, resolve));
      await queue.add('append', { ...job, step: 0 });
      await ended;
      endings.delete(job.seed);
      return job.seed;
    },
    async read(id) {
      const { rows } = await pool.query<{ text: string }>('SELECT text FROM steps WHERE run = $1 ORDER BY step', [id]);
      return rows.map(({ text }) => text);
    },
  };
}
