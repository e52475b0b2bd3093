import { defineTool, ToolError, z, type Tool, type ToolContext } from 'holdpoint';
import { jsonApi, segment, type JsonApi } from '../json-api.ts';
import { Activity, Client, ClientId, Headlines, Task } from './crm.ts';
import { Address, allowedActions, type Action } from './rules.ts';
import { smtp } from './smtp.ts';

/** The services that `salesFollowUp` talks to. */
export interface SalesFollowUpOptions {
  /** Of a CRM, as described in docs/more-agents.md. Tokens are sent as bearer tokens. */
  crmUrl?: string | undefined;
  crmToken?: string | undefined;
  /** Of a news service, which is asked before the CRM. */
  newsUrl?: string | undefined;
  newsToken?: string | undefined;
  /** Such as `smtps://user:password@mail.example.com`. */
  smtpUrl?: string | undefined;
  /** The sender's address. */
  from?: string | undefined;
}

const MINUTE = 60_000;
const MAX_HEADLINES = 5;
const MAX_DUE_CLIENTS = 200;

const About = z.object({ clientId: ClientId });
const Email = About.extend({ to: Address, subject: z.string(), text: z.string() });
const Created = z.object({ id: z.union([z.string(), z.number()]) });
const News = z.object({ source: z.enum(['live', 'crm']), headlines: Headlines });
type News = z.infer<typeof News>;

export interface SalesTools {
  listDueClients: Tool<z.ZodObject, string[]>;
  getClient: Tool<typeof About, Client | null>;
  getNews: Tool<typeof About, News>;
  sendEmail: Tool<typeof Email>;
  createTask: Tool<typeof Task>;
  logActivity: Tool<typeof Activity>;
}

function newsTool(
  name: string,
  source: News['source'],
  api: JsonApi,
  backup?: SalesTools['getNews'],
): SalesTools['getNews'] {
  return defineTool({
    name,
    description: "The latest headlines about a client's company.",
    input: About,
    output: News,
    cache: { ttlMs: 30 * MINUTE, shared: true },
    timeoutMs: 5000,
    breaker: { failures: 5, cooldownMs: MINUTE },
    backup,
    async run({ clientId }, ctx) {
      const { data } = await api.get(`/clients/${segment(clientId)}/news`, z.object({ data: Headlines }), ctx);
      return { source, headlines: data.slice(0, MAX_HEADLINES) };
    },
  });
}

export function salesTools({ crmUrl, crmToken, newsUrl, newsToken, smtpUrl, from }: SalesFollowUpOptions): SalesTools {
  const crm = jsonApi({ name: 'CRM', code: 'CRM', url: crmUrl, token: crmToken });
  const news = jsonApi({ name: 'news service', code: 'NEWS', url: newsUrl, token: newsToken });
  const mail = smtp(smtpUrl, from);
  const findClient = (id: string, ctx: ToolContext): Promise<Client | null> =>
    crm.find(`/clients/${segment(id)}`, Client, ctx);

  /** The choice was made from a cached record, and the client may have opted out since. */
  async function stillAllowing(action: Action, clientId: string, ctx: ToolContext): Promise<Client> {
    const client = await findClient(clientId, ctx);
    if (client && allowedActions(client).includes(action)) return client;
    throw new ToolError('NOT_ALLOWED', `The client's record no longer allows "${action}".`);
  }

  return {
    listDueClients: defineTool({
      name: 'list_due_clients',
      description: 'The ids of the clients who are due for a follow-up.',
      input: z.object({}),
      async run(_args, ctx) {
        const Due = z.object({ data: z.array(Client.pick({ id: true })) });
        const { data } = await crm.get(`/clients?due=true&limit=${MAX_DUE_CLIENTS}`, Due, ctx);
        return data.slice(0, MAX_DUE_CLIENTS).map(({ id }) => id);
      },
    }),
    getClient: defineTool({
      name: 'get_client',
      description: "A client's record, with the stage of the deal.",
      input: About,
      output: Client.nullable(),
      cache: { ttlMs: 5 * MINUTE, shared: true },
      run: ({ clientId }, ctx) => findClient(clientId, ctx),
    }),
    getNews: newsUrl
      ? newsTool('get_news', 'live', news, newsTool('get_crm_news', 'crm', crm))
      : newsTool('get_news', 'crm', crm),
    sendEmail: defineTool({
      name: 'send_email',
      description: 'Send an email to a client.',
      input: Email,
      // SMTP cannot recognise a repeat, so an email whose fate is unknown is never sent again.
      effect: 'at-most-once',
      async check({ clientId, to }, ctx) {
        const { email } = await stillAllowing('send_email', clientId, ctx);
        if (email !== to) throw new ToolError('NOT_ALLOWED', "That is no longer the client's address.");
        await mail.verify();
      },
      run: ({ to, subject, text }, ctx) =>
        mail.send({ to, subject, text, messageId: `<${ctx.idempotencyKey}@holdpoint>`, signal: ctx.signal }),
    }),
    createTask: defineTool({
      name: 'create_task',
      description: 'Ask a salesperson, in the CRM, to call a client.',
      input: Task,
      effect: 'idempotent',
      check: ({ clientId }, ctx) => stillAllowing('call', clientId, ctx),
      run: (task, ctx) => crm.post('/tasks', task, Created, ctx),
    }),
    logActivity: defineTool({
      name: 'log_activity',
      description: 'Write the result of a follow-up to the CRM.',
      input: Activity,
      effect: 'idempotent',
      run: (activity, ctx) => crm.post('/activities', activity, Created, ctx),
    }),
  };
}
