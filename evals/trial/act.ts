/** What a turn does to the runner: the part of the user, the approver, the staff or the clock. */
import { HoldpointError } from '../../graph/errors.ts';
import type { InMemoryRun } from '../../testing/in-memory/run.ts';
import { InMemoryRunner } from '../../testing/in-memory/runner.ts';
import { submitTo } from '../../testing/test-kit.ts';
import { TestRun } from '../../testing/test-run.ts';
import type { Case, Turn } from '../cases/schema.ts';
import type { Clock } from './clock.ts';

export const MAIN_THREAD = 'main';
const MAX_STARTED_RUNS = 200;

/** Runs that start each other without end would never give the process back. */
export class TrialRunner extends InMemoryRunner {
  #started = 0;

  constructor(
    private readonly clock: Clock,
    ...given: ConstructorParameters<typeof InMemoryRunner>
  ) {
    super(...given);
  }

  override add(...[thread, input, origin]: Parameters<InMemoryRunner['add']>): InMemoryRun {
    if (origin.parent && !origin.isPost && ++this.#started > MAX_STARTED_RUNS)
      throw new HoldpointError('RUN_LIMIT', `A case may start ${MAX_STARTED_RUNS} runs.`);
    return super.add(thread, input, origin);
  }

  /** Agents read `Date`, so it is that clock which moves. */
  protected override moveClock(ms: number): void {
    this.clock.aheadMs += ms;
  }

  turnCachesOff(): void {
    const nothing = async (): Promise<undefined> => undefined;
    this.services.cache = { find: nothing, findSimilar: nothing, keep: nothing };
  }
}

/** Returns once every run has ended or waits. Throws if there is nothing for the turn to act on. */
export async function act(runner: InMemoryRunner, { agent, userId, autoApprove }: Case, turn: Turn): Promise<void> {
  const { message, input, approve, reject, wait, thread: threadKey = MAIN_THREAD } = turn;
  const thread = runner.threadAt({ agent, userId: userId ?? null, threadKey });
  const runs = (): TestRun[] => runner.runs.map((run) => new TestRun(runner, run));

  function approvalOf(tool: string): { run: TestRun; id: string } {
    const pending = runs().flatMap((run) => run.approvals.map((approval) => ({ run, ...approval })));
    return found(
      pending.find((each) => each.tool === tool),
      `No call of "${tool}" waits for an approval.`,
    );
  }

  if (approve) {
    const { run, id } = approvalOf(approve.tool);
    const requested = run.approvals.find((each) => each.id === id)?.args as object;
    await run.approve({ id, args: approve.args && { ...requested, ...approve.args } });
  } else if (reject) {
    const { run, id } = approvalOf(reject.tool);
    await run.reject({ id, comment: reject.comment });
  } else if ('resume' in turn) {
    await found(
      runs().find((run) => run.interrupts.length > 0),
      'No run waits for an answer.',
    ).resume(turn.resume);
  } else if (turn.resolve) {
    await found(
      runs().find((run) => run.waitingFor.includes('effect')),
      'No run waits to be told what became of an effect.',
    ).resolve(turn.resolve);
  } else if (turn.cancel) {
    const candidates =
      turn.cancel === true ? thread.runs : runner.runs.filter((run) => run.thread.agent.name === turn.cancel);
    const live = candidates.find((run) => !run.hasEnded);
    await new TestRun(runner, found(live, 'There is no run to cancel.')).cancel();
  } else if (turn.release) {
    found(thread.handoff, 'The thread is not with staff.');
    thread.handoff = undefined;
  } else if (wait !== undefined) {
    await runner.passTime(wait);
  } else {
    await submitTo(runner, { agent, userId, threadKey, message, input });
  }

  for (let run; autoApprove && (run = runs().find(({ approvals }) => approvals.length > 0));) await run.approve();
}

function found<Value>(value: Value | undefined, lack: string): Value {
  if (value === undefined) throw new Error(lack);
  return value;
}
