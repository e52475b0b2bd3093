import type { Call } from '../../engine/journal.ts';
import { callsOfSteps } from '../../runtime/calls/read-calls.ts';
import { saveCalls, type CallSave, type Saved } from '../../runtime/calls/save-calls.ts';
import { batched } from '../../runtime/db/batch.ts';
import type { WriteName } from '../../runtime/db/crash-points.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { alone, claimSteps, type Claimed, type ClaimRequest, type Fenced } from '../../runtime/steps/claims.ts';

export type SaveName = 'call.save' | 'effect.start' | 'effect.finish';

/** What steps ask of the database while their nodes run. Those that come together share a statement. A write may throw `StepLost`. */
export interface GroupedStatements {
  claim: (request: ClaimRequest) => Promise<Claimed>;
  callsOf: (stepId: string) => Promise<Call[]>;
  /** Effects have groups of their own, so that they never wait for a read's large result. */
  saveCall: Record<SaveName, (save: CallSave) => Promise<Saved>>;
}

export function groupedStatements({ db, writer }: Runtime): GroupedStatements {
  function grouped<Item, Result>(name: WriteName, fenced: Fenced<Item, Result>): (item: Item) => Promise<Result> {
    const together = batched((items: Item[]) => writer.statement(name, (write) => fenced(write, items, 'skip')));
    return async (item) => (await together(item)) ?? writer.statement(name, (write) => alone(write, fenced, item));
  }
  return {
    claim: grouped('step.claim', claimSteps),
    callsOf: batched((stepIds) => callsOfSteps(db, stepIds)),
    saveCall: {
      'call.save': grouped('call.save', saveCalls),
      'effect.start': grouped('effect.start', saveCalls),
      'effect.finish': grouped('effect.finish', saveCalls),
    },
  };
}
