// The conversation. Each message is one run: `understand` turns it into a list of tasks, `next` walks that list, and
// the run ends with one reply. The model only reads the message; every route and every check is code.
import { type Agent, defineAgent, END, START, StateGraph } from 'holdpoint';
import type { Settings } from '../options.ts';
import { likenessTool } from '../reader/likeness-tool.ts';
import type { ShopTools } from '../tools.ts';
import { apologise, fallback, fileHandoffTicket, handOff, reply } from './endings.ts';
import { findOrder, tellOrderStatus } from './orders.ts';
import { tellPolicy } from './policies.ts';
import { requestRefund, tellRefundStatus, withdrawRefund } from './refunds.ts';
import { needsRepair, offerRemedy, requestExchange, requestRepair } from './remedies.ts';
import { ask, fields, type State, Task } from './state.ts';
import { understand } from './understand.ts';

const MAX_QUESTIONS_IN_A_ROW = 2;
const REMEDIES: readonly Task[] = ['offer_remedy', 'request_refund', 'request_exchange'];

export function conversationAgent(tools: ShopTools, settings: Settings): Agent {
  function next(state: State): string {
    const [task] = state.tasks;
    if (state.trouble || (state.question && state.questionsInARow > MAX_QUESTIONS_IN_A_ROW)) return 'hand_off';
    if (state.question || !task) return 'reply';
    const isRemedy = REMEDIES.includes(task);
    if ((isRemedy || task === 'tell_order_status') && !state.order) return 'find_order';
    return isRemedy && needsRepair(state, settings) ? 'request_repair' : task;
  }

  const likeness = likenessTool(settings.examples);
  const usesShop = { onError: 'apologise' };
  const graph = new StateGraph(fields)
    .addNode('understand', understand(tools, likeness, settings))
    .addNode('find_order', findOrder(tools, settings), usesShop)
    .addNode('ask_wish', (state) =>
      ask(state, { about: 'wish', text: settings.repliesIn(state.language).sentence('askWish') }),
    )
    .addNode('tell_policy', tellPolicy(settings))
    .addNode('tell_order_status', tellOrderStatus(settings))
    .addNode('tell_refund_status', tellRefundStatus(tools, settings))
    .addNode('request_refund', requestRefund(tools, settings))
    .addNode('withdraw_refund', withdrawRefund(settings))
    .addNode('offer_remedy', offerRemedy(settings))
    .addNode('request_exchange', requestExchange(tools, settings), usesShop)
    .addNode('request_repair', requestRepair(tools, settings), usesShop)
    .addNode('reply', reply(settings))
    .addNode('apologise', apologise(settings))
    .addNode('hand_off', handOff(tools, settings))
    .addNode('file_ticket', fileHandoffTicket(tools))
    .addConditionalEdges(START, (state) => (state.handoffTicket ? 'file_ticket' : 'understand'), [
      'understand',
      'file_ticket',
    ])
    .addConditionalEdges('apologise', (state) => (state.trouble ? 'hand_off' : END), ['hand_off', END])
    .addEdge('reply', END)
    .addEdge('hand_off', END)
    .addEdge('file_ticket', END);

  const work = ['find_order', 'request_repair', ...Task.options];
  for (const node of ['understand', ...work]) graph.addConditionalEdges(node, next, [...work, 'reply', 'hand_off']);

  return defineAgent({
    name: 'after-sales',
    description: 'Answers customers about their orders, and requests refunds, exchanges and repairs for them.',
    graph: graph.compile(),
    tools: [tools.getOrder, tools.listOrders, tools.getRefund, tools.openTicket, likeness].filter(
      (tool) => tool !== undefined,
    ),
    requiresUser: true,
    endUsers: true,
    input: ['messages', 'locale', 'handoffTicket'],
    output: ['intents', 'outcome', 'orderId', 'refundRunId'],
    // Two attempts of the model, and ten seconds for the shop.
    limits: { workMs: 2 * settings.modelTimeoutMs + 10_000 },
    breaker: { failures: 20, windowMs: 60_000, cooldownMs: 60_000 },
    fallback: fallback(settings),
    whenHandedOff: { handoffTicket: null, outcome: 'handed_off' },
  });
}
