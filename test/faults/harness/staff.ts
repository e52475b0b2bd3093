// The people who settle unknown outcomes. They look at the shop's books, and say what they find.
import { setTimeout as sleep } from 'node:timers/promises';
import type { PlacedCall } from '../../../api/types.ts';
import { unlessDone } from '../rig/member.ts';
import type { Cluster, Era } from './cluster.ts';
import type { Workload } from './workload.ts';

const TICKET_TOOL = 'open_ticket';
const ROUND_MS = 400;
/** Longer than the tools' time-out. Until then a send that was cut short, or a thawed worker's, may still arrive. */
const IN_FLIGHT_MS = 4000;

/** Works through the inbox until `isDone`. Returns how often it gave each answer about an effect that a restore held. */
export async function settleUnknownEffects(cluster: Cluster, { cases }: Workload, isDone: () => boolean) {
  const heldByRestore = { happened: 0, didNotHappen: 0 };

  /** An order is to be paid once, so any payment for it is this effect, whatever its sum or its key. */
  function inTheBooks(tool: string, orderId: string) {
    if (tool === TICKET_TOOL) {
      const index = cluster.shop.ledger.tickets.findIndex((ticket) => ticket.orderId === orderId);
      return index === -1 ? undefined : { id: `ticket-${index + 1}` };
    }
    const [payment] = cluster.paymentsFor(orderId);
    return payment && { amount: payment.amount };
  }

  async function settle({ ask }: Era, { id, name, args, error, startedAt }: PlacedCall, seenAt: number) {
    const { orderId } = args as { orderId: string };
    // Only a restore may leave a return to a person, since the bank knows each booking by its key.
    if (['hold', 'release', 'credit'].includes(name) && error?.code === 'RESTORED') {
      const resolution = { happened: cluster.bank.entries.has(id) };
      await ask((api) => api.post(`/v1/effects/${id}/resolution`, resolution)).catch(unlessDone);
      return;
    }
    const each = cases.get(orderId);
    if (!each) throw new Error(`Staff cannot look up ${name} with ${JSON.stringify(args)}, which names no order.`);
    const result = inTheBooks(name, orderId);
    const isRestored = error?.code === 'RESTORED';
    const sentAt = Date.parse(startedAt ?? '');
    if (!isRestored && !cluster.blindSpells.some(({ from, to }) => sentAt <= to && from <= seenAt))
      each.needlessQuestion = `${name} ${error?.code ?? 'with no error'}`;
    if (!result && !isRestored) {
      if (Date.now() < Math.max(seenAt, ...cluster.frozenUntil.values()) + IN_FLIGHT_MS) return;
      if (name !== TICKET_TOOL) each.isNeverSent = true;
    }
    await ask((api) => api.post(`/v1/effects/${id}/resolution`, { happened: Boolean(result), result })).catch(
      unlessDone,
    );
    if (isRestored) heldByRestore[result ? 'happened' : 'didNotHappen']++;
  }

  await cluster.acrossRestores(async (era) => {
    let seenAt = new Map<string, number>();
    for (; !isDone(); await sleep(ROUND_MS)) {
      const effects = await era.ask((api) => api.list<PlacedCall>('/v1/effects?status=unknown'));
      seenAt = new Map(effects.map(({ id }) => [id, seenAt.get(id) ?? Date.now()]));
      await Promise.all(effects.map((effect) => settle(era, effect, seenAt.get(effect.id)!)));
    }
  });
  return heldByRestore;
}
