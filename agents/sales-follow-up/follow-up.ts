import { END, START, StateGraph, ToolError, defineAgent, type Agent, type Context } from 'holdpoint';
import { Client, Outcome } from './crm.ts';
import { decide } from './decide.ts';
import { EMAIL_DEFERRED } from './smtp.ts';
import { fields, type State, type Update } from './state.ts';
import { letterFor, TEMPLATES } from './templates.ts';
import type { SalesTools } from './tools.ts';
import { translations } from './translations.ts';

const REPLY_WITHIN_MS = 72 * 3_600_000;
/** A server that greylists wants five to fifteen minutes. */
const MINUTES_AFTER_DEFERRAL = [1, 5, 15, 60, 240];
const FETCH = ['fetch_client', 'fetch_news'];

export function followUpAgent(tools: SalesTools, lacks: string[]): Agent {
  const { getClient, getNews, sendEmail, createTask, logActivity } = tools;

  async function fetchClient({ clientId }: State, ctx: Context): Promise<Update> {
    return { client: await ctx.call(getClient, { clientId }) };
  }

  /** The tool falls back from the news service to the CRM. Below those come what this thread last saw, and nothing. */
  async function fetchNews({ clientId, lastNews }: State, ctx: Context): Promise<Update> {
    try {
      const { source, headlines } = await ctx.call(getNews, { clientId });
      return { newsSource: source, headlines, lastNews: { clientId, headlines } };
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      if (lastNews?.clientId === clientId) return { newsSource: 'earlier', headlines: lastNews.headlines };
      return { newsSource: 'none', headlines: [] };
    }
  }

  async function email({ clientId, emails, mention, note, ...state }: State, ctx: Context): Promise<Update> {
    const client = Client.parse(state.client);
    const template = TEMPLATES[emails.length] ?? 'farewell';
    const letter = letterFor(client, template, mention ?? undefined);
    // Each try is a call of its own, since one that cannot deduplicate is never sent twice.
    for (let tries = 0; ; tries++) {
      const sentAt = await ctx.once(() => new Date().toISOString());
      try {
        await ctx.call(sendEmail, { clientId, to: client.email ?? '', ...letter });
        return { outcome: 'emailed', emails: [...emails, { template, sentAt }], note: `Sent the ${template}. ${note}` };
      } catch (error) {
        const minutes = MINUTES_AFTER_DEFERRAL[tries];
        if (!minutes || !(error instanceof ToolError) || error.code !== EMAIL_DEFERRED) throw error;
        await ctx.sleep(minutes * 60_000);
      }
    }
  }

  async function planCall({ clientId, client, note }: State, ctx: Context): Promise<Update> {
    const { name, company } = Client.parse(client);
    await ctx.call(createTask, { clientId, title: `Call ${name} at ${company}`, note });
    return { outcome: 'call_planned' };
  }

  /** An effect throws only when it is certain that nothing was done, so this one starts no cool-off. */
  function notSent({ clientId, emails }: State, ctx: Context): Update {
    const at = emails.at(-1)?.sentAt;
    return { outcome: 'not_sent', note: ctx.error?.message ?? '', lastEmail: at ? { clientId, at } : null };
  }

  async function record({ clientId, outcome, note }: State, ctx: Context): Promise<void> {
    await ctx.call(logActivity, { clientId, outcome: Outcome.parse(outcome), note, runId: ctx.runId });
  }

  /** The three days hold no worker, and outlast any restart. */
  async function awaitReply({ clientId }: State, ctx: Context): Promise<Update> {
    const question = { question: 'What did the client reply?', clientId };
    const reply = await ctx.interrupt(question, { timeoutMs: REPLY_WITHIN_MS });
    if (reply === undefined) return { outcome: 'no_reply' };
    return { outcome: 'replied', note: typeof reply === 'string' ? reply : JSON.stringify(reply) };
  }

  const afterDecision = ({ action, outcome }: State): string => action ?? (outcome === 'not_found' ? END : 'record');

  const graph = new StateGraph(fields)
    .addNode('fetch_client', fetchClient)
    .addNode('fetch_news', fetchNews)
    .addNode('decide', decide)
    .addNode('send_email', email, { onError: 'not_sent' })
    .addNode('call', planCall, { onError: 'not_sent' })
    .addNode('wait', () => ({ outcome: 'waited' }))
    .addNode('not_sent', notSent)
    .addNode('record', record)
    .addNode('await_reply', awaitReply)
    .addEdge(START, 'fetch_client')
    .addEdge(START, 'fetch_news')
    .addEdge(FETCH, 'decide')
    .addConditionalEdges('decide', afterDecision, ['send_email', 'call', 'wait', 'record', END])
    .addEdge('send_email', 'record')
    .addEdge('call', 'record')
    .addEdge('wait', 'record')
    .addEdge('not_sent', 'record')
    .addConditionalEdges('record', ({ outcome }) => (outcome === 'emailed' ? 'await_reply' : END), ['await_reply', END])
    .addConditionalEdges('await_reply', ({ outcome }) => (outcome === 'replied' ? 'record' : FETCH), [
      'record',
      ...FETCH,
    ])
    .compile();

  return defineAgent({
    name: 'sales-follow-up',
    description: 'Emails a CRM client, plans a call or waits, and tries another template after 72 hours of silence.',
    graph,
    tools: [getClient, getNews, sendEmail, createTask, logActivity],
    input: ['clientId'],
    output: ['clientId', 'outcome', 'note', 'emails', 'newsSource'],
    requiresModel: true,
    translations,
    lacks,
  });
}
