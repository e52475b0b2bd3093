import { describe, expect, test } from '@jest/globals';
import { httpShop, type Shop } from 'holdpoint/agents';
import { anOrder, daysAgo } from '../../support/shop.ts';
import { openDesk } from './desk.ts';

const connect = (url: string): Shop => ({ ...httpShop({ url }), openTicket: undefined });

describe('a shop with no tickets', () => {
  test.each([
    ['I want to exchange order W1001', 5, 'EXCHANGE_REQUESTED'],
    ['Order W1001 is broken', 45, 'REPAIR_REQUESTED'],
    ['I want to talk to a person about order W1001', 5, 'ASKED_FOR_PERSON'],
  ])('hands "%s" to staff, and names no ticket', async (message, days, reason) => {
    const { say, kit } = await openDesk([anOrder({ deliveredAt: daysAgo(days) })], { connect });
    const run = await say(message);
    expect(run.reply).toMatch(/passed this conversation to our staff, who will reply here\.$/);
    expect(run.thread.handoff).toMatchObject({ reason, summary: expect.stringContaining('W1001') });
    expect(kit.runs).toEqual([run]);
  });

  test('hands off a refund that nobody decided', async () => {
    const { submit, kit } = await openDesk([anOrder()], { connect });
    const run = await submit({ orderId: 'W1001' });
    await kit.advance(72 * 3_600_000);
    expect([run.status, run.thread.handoff?.reason]).toEqual(['succeeded', 'APPROVAL_EXPIRED']);
  });
});
