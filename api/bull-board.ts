/**
 * Bull Board spans tenants, so it is for the operator's people. It only shows: a job is a pointer to a step's row, so
 * retrying, adding or removing one would change nothing of its run. Each job links to the run, where that can be done.
 */
import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import type { Express, RequestHandler } from 'express';
import type { JobData } from '../runtime/queue/step-queues.ts';
import { conflict, Refusal } from '../runtime/requests/refusal.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { readQueueFacts, type QueueFacts } from '../runtime/workers/view.ts';
import type { Credentials } from './auth/credentials.ts';
import { requirePermission } from './auth/principal.ts';

export const BOARD_PATH = '/queues';

/** The board's page asks another host for its fonts, which the content security policy refuses. */
const FOREIGN_LINK = /<link href="https:[^>]*>/g;

type BoardWorkers = Awaited<ReturnType<BullMQAdapter['getWorkers']>>;

/** A worker's id is a UUID of version 7, which begins with the time at which it was made. */
function secondsSinceMade(id: string): number {
  return Math.round((Date.now() - Number.parseInt(id.replace('-', '').slice(0, 12), 16)) / 1000);
}

function externalJobUrl({ data }: { data: JobData }): { displayText: string; href: string } {
  return { displayText: 'Open the run', href: `/runs/${data.runId}?step=${data.isOpening ? 'first' : data.stepId}` };
}

/** A queue, with what only the database knows of it. */
class StepQueueAdapter extends BullMQAdapter {
  constructor(
    { queues }: Runtime,
    private readonly facts: QueueFacts,
  ) {
    super(queues.of(facts), { readOnlyMode: true, externalJobUrl });
  }

  override getDisplayName(): string {
    return this.facts.held ? `${this.getName()} (+${this.facts.held} held)` : '';
  }

  override getDescription(): string {
    const held = this.facts.held ? `Steps held in PostgreSQL, with no job yet: ${this.facts.held}. ` : '';
    return `${held}To retry or cancel, follow a job's link to its run. To pause, open the agent in Holdpoint.`;
  }

  override async isPaused(): Promise<boolean> {
    return this.facts.isPaused || super.isPaused();
  }

  /** By their heartbeats. BullMQ would ask Redis for its clients, which the embedded stack and managed servers cannot say. */
  override async getWorkers(): Promise<BoardWorkers> {
    return this.facts.workerIds.map((id) => ({ id, name: id.slice(-8), addr: '', age: secondsSinceMade(id) }));
  }
}

export function bullBoard(runtime: Runtime, credentials: Credentials): RequestHandler {
  const serverAdapter = new ExpressAdapter().setBasePath(BOARD_PATH);
  const uiConfig = { boardTitle: 'Holdpoint queues', miscLinks: [{ text: 'Holdpoint', url: '/overview' }] };
  const { replaceQueues } = createBullBoard({ queues: [], serverAdapter, options: { uiConfig } });
  const board = serverAdapter.getRouter() as Express;

  return async (request, response, next) => {
    const isRead = request.method === 'GET' || request.method === 'HEAD';
    try {
      requirePermission(await credentials.authenticate(request), isRead ? 'observe' : 'operate');
    } catch (error) {
      // The dashboard then answers with its sign-in page, which loads this address again.
      const isSignedOut = error instanceof Refusal && error.kind === 'unauthenticated';
      if (isSignedOut && isRead && request.get('accept')?.includes('text/html')) return next();
      throw error;
    }
    if (!isRead) throw conflict('BOARD_READ_ONLY', 'Bull Board only shows jobs. Act on their runs, or on the agent.');
    if (request.path.startsWith('/api/'))
      replaceQueues((await readQueueFacts(runtime)).map((facts) => new StepQueueAdapter(runtime, facts)));
    response.render = (view: string, options?: object): void =>
      board.render(view, options, (error, html) =>
        error ? next(error) : response.send(html.replace(FOREIGN_LINK, '')),
      );
    await board(request, response, next);
  };
}
