import { DBOS } from '@dbos-inc/dbos-sdk';
import { payload, type Engine, type Job } from '../job.ts';

export async function dbos(databaseUrl: string): Promise<Engine> {
  async function append(job: Job): Promise<void> {
    const log: string[] = [];
    while (log.length < job.steps)
      log.push(await DBOS.runStep(async () => payload(job, log.length), { name: 'append' }));
  }
  const workflow = DBOS.registerWorkflow(append, { name: 'append' });
  DBOS.setConfig({ name: 'bench', systemDatabaseUrl: databaseUrl, logLevel: 'error' });
  await DBOS.launch();
  return {
    async run(job) {
      await DBOS.withNextWorkflowID(job.seed, () => workflow(job));
      return job.seed;
    },
    read: async (id) => ((await DBOS.listWorkflowSteps(id)) ?? []).map(({ output }) => output as string),
  };
}
