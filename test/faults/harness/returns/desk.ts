// The returns desk works through one group of returns after another, beside the other clients. All that it does can be repeated.
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunView } from '../../../../api/types.ts';
import { unlessDone } from '../../rig/member.ts';
import type { Ask, Cluster } from '../cluster.ts';

const FATES = ['early', 'early', 'racing', 'racing', 'late', 'damaged', 'cancel at parcel', 'cancel at child'] as const;
const POLL_MS = 250;

export interface Return {
  orderId: string;
  group: string;
  fate: (typeof FATES)[number];
  /** A person has been sent to approve its credit, though a restore may have lost that. */
  isSigned: boolean;
  /** Absent while it has yet to be seen through. */
  leftAt?: number | undefined;
}

export const isCredited = ({ fate }: Return) => fate === 'early' || fate === 'racing' || fate === 'late';

export async function workReturns(cluster: Cluster, patienceMs: number, goesOn: () => boolean) {
  const all: Return[] = [];
  await cluster.acrossRestores(async ({ ask, hasLost }) => {
    for (const each of all) if (each.leftAt && hasLost(each.leftAt)) each.leftAt = undefined;
    const attendOpen = () =>
      Promise.all(all.filter(({ leftAt }) => !leftAt).map((each) => attend(ask, each, patienceMs)));
    await attendOpen();
    // A restore has suspended it. The groups whose uses that restore may have lost are all done by now.
    await ask((api) => api.post('/v1/allowances/credit/resume'));
    while (all.length === 0 || goesOn()) {
      const group = `group ${all.length}`;
      all.push(...FATES.map((fate, n) => ({ orderId: `${group}.${n}`, group, fate, isSigned: false })));
      await attendOpen();
    }
    // The last look, which fails if a restore has come since.
    await ask((api) => api.get('/v1/me'));
  });
  return all;
}

async function attend(ask: Ask, each: Return, patienceMs: number) {
  const { orderId, group, fate } = each;
  const once = { 'idempotency-key': orderId };
  const event = { name: 'parcel', key: orderId, data: fate === 'damaged' ? fate : orderId };
  const send = () => ask((api) => api.post('/v1/events', event, once));
  const submission = {
    agent: 'return',
    input: { orderId, group, amount: fate === 'cancel at child' ? 101 : 100 },
    metadata: { orderId },
  };
  if (fate === 'early') await send();
  const { id } = await ask((api) => api.submit(submission, once));
  if (fate === 'racing') await Promise.all([send(), send()]);
  const cancel = () => ask((api) => api.post(`/v1/runs/${id}/cancel`)).catch(unlessDone);

  async function attendChild(childId: string) {
    const [wait] = (await ask((api) => api.rest(childId))).waitingFor;
    if (wait?.kind !== 'approval') return;
    each.isSigned = fate !== 'cancel at child';
    await (each.isSigned ? ask((api) => api.decide(wait.id!, 'approve')).catch(unlessDone) : cancel());
  }

  for (const deadline = performance.now() + patienceMs; performance.now() < deadline; await sleep(POLL_MS)) {
    const { finishedAt, waitingFor } = await ask((api) => api.get<RunView>(`/v1/runs/${id}?wait=5`));
    const [wait] = waitingFor;
    if (finishedAt) break;
    if (wait?.kind === 'run') await attendChild(wait.id!);
    else if (wait?.kind === 'event' && fate === 'cancel at parcel') await cancel();
    // An event that was sent early is never sent again, so one that is lost leaves its run stuck.
    else if (wait?.kind === 'event' && fate !== 'early' && fate !== 'racing') await send();
  }
  each.leftAt = Date.now();
}
