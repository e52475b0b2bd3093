import type { Agent } from 'holdpoint';
import { conversationAgent } from './conversation/agent.ts';
import { withDefaults, type AfterSalesOptions } from './options.ts';
import { refundWatchAgent } from './refund-watch.ts';
import { refundAgent } from './refund.ts';
import { shopTools } from './tools.ts';

/**
 * The `after-sales` conversation, the `refund` case that it starts, and the `refund-watch` that tells the customer what
 * that case cannot. They are separate agents so that a customer can keep talking while a refund waits for its approval.
 */
export function afterSales(options: AfterSalesOptions): [afterSales: Agent, refund: Agent, refundWatch: Agent] {
  const settings = withDefaults(options);
  const tools = shopTools(settings);
  return [conversationAgent(tools, settings), refundAgent(tools, settings), refundWatchAgent(tools, settings)];
}
