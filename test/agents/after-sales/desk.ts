import { afterEach } from '@jest/globals';
import { type Message, textOf } from 'holdpoint';
import { afterSales, type AfterSalesOptions, httpShop, type Order, type Shop } from 'holdpoint/agents';
import { type scriptedModel, testKit, type TestRun } from 'holdpoint/testing';
import { anOrder, startShop, type TestShop } from '../../support/shop.ts';

const shops: TestShop[] = [];
afterEach(() => Promise.all(shops.splice(0).map((shop) => shop.stop())));

type DeskOptions = Omit<AfterSalesOptions, 'shop'> & {
  model?: ReturnType<typeof scriptedModel>;
  embed?: (text: string) => number[];
  /** Makes the agents' `Shop` from the loopback shop's address. */
  connect?: (url: string) => Shop;
};

/** The agents in memory, over a loopback shop, with Ada as the customer. */
export async function openDesk(
  orders: Order[] = [anOrder()],
  { model, embed, connect = (url) => httpShop({ url }), ...options }: DeskOptions = {},
) {
  const shop = await startShop({ orders });
  shops.push(shop);
  // The kit skips backoffs, so twelve hours of them would be a thousand requests.
  const guards = { retry: { forMs: 60_000 } };
  const kit = testKit(afterSales({ shop: connect(shop.url), guards, ...options }), { model, embed });
  const refunds = () => kit.runs.filter((run) => run.agent === 'refund');
  return {
    shop,
    kit,
    refunds,
    say: (message: string, threadKey = 'chat') => kit.run({ userId: 'ada', threadKey, message }),
    submit: (input: object, threadKey?: string) => kit.run({ agent: 'refund', userId: 'ada', input, threadKey }),
    /** The arguments of every approval that is pending. */
    pending: () => refunds().flatMap((run) => run.approvals.map(({ args }) => args)),
    paid: () => shop.ledger.refunds.map(({ amount }) => amount),
  };
}

export const lastMessage = (run: TestRun) => textOf((run.thread.state.messages as unknown as Message[]).at(-1));

/** The messages of a conversation that were no reply to the customer. */
export function postedTo(chat: TestRun): string[] {
  const messages = chat.thread.state.messages as unknown as Message[];
  return messages.filter(({ role }, index) => role === 'assistant' && messages[index - 1]?.role !== 'user').map(textOf);
}
