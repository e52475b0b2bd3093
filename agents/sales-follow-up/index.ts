import type { Agent } from 'holdpoint';
import { followUpAgent } from './follow-up.ts';
import { roundAgent } from './round.ts';
import { salesTools, type SalesFollowUpOptions } from './tools.ts';

/** `sales-follow-up`, for one client, and `sales-round`, which starts it for all who are due. */
export function salesFollowUp(options: SalesFollowUpOptions = {}): [followUp: Agent, round: Agent] {
  const tools = salesTools(options);
  const lacks = [
    ...(options.crmUrl ? [] : ['No CRM is set up. Set CRM_URL to yours, or to "demo".']),
    ...(options.smtpUrl && options.from ? [] : ['No mail server is set up. Set SMTP_URL and SMTP_FROM.']),
  ];
  return [followUpAgent(tools, lacks), roundAgent(tools, lacks)];
}
