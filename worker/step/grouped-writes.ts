import { saveCalls, type CallSave } from '../../runtime/calls/save-calls.ts';
import { batched } from '../../runtime/db/batch.ts';
import type { WriteName } from '../../runtime/db/crash-points.ts';
import type { Writer } from '../../runtime/db/writer.ts';
import { alone, claimSteps, type ClaimRequest, type Fenced } from '../../runtime/steps/claims.ts';

/** What steps write while their nodes run. Those that come together share a statement. Each may throw `StepLost`. */
export interface GroupedWrites {
  claim: (request: ClaimRequest) => Promise<number>;
  saveCall: (save: CallSave) => Promise<boolean>;
}

export function groupedWrites(writer: Writer): GroupedWrites {
  function grouped<Item, Result>(name: WriteName, fenced: Fenced<Item, Result>): (item: Item) => Promise<Result> {
    const together = batched((items: Item[]) => writer.statement(name, (write) => fenced(write, items, 'skip')));
    return async (item) => (await together(item)) ?? writer.statement(name, (write) => alone(write, fenced, item));
  }
  return { claim: grouped('step.claim', claimSteps), saveCall: grouped('call.save', saveCalls) };
}
