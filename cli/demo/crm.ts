import express, { type RequestHandler, type Router } from 'express';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { Activity, Task, type Client } from '../../agents/sales-follow-up/crm.ts';
import type { Json } from '../../graph/json.ts';
import type { DemoStore } from './store.ts';

const DAY_MS = 86_400_000;
const DUE_AFTER_MS = 7 * DAY_MS;

/** Their addresses are under a reserved domain, so no email can reach a person. */
const client = (id: string, name: string, company: string, stage: string, more: Partial<Client> = {}): Client => ({
  id,
  name,
  company,
  stage,
  email: `buyer@${id}.example`,
  language: 'en',
  doNotContact: false,
  notes: null,
  lastReplyAt: null,
  ...more,
});

const CLIENTS = [
  client('acme', 'Demo Buyer', 'Acme Tools', 'lead', { notes: 'Asked for a brochure at the trade fair.' }),
  client('globex', 'Demo Buyer', 'Globex Freight', 'negotiation', { notes: 'Wants to discuss the payment terms.' }),
  client('huaxin', '演示客户', '华信科技', 'proposal', { language: 'zh-CN', notes: '方案已发，等待反馈。' }),
  client('initech', 'Demo Buyer', 'Initech', 'qualified', { doNotContact: true }),
];
const NEWS = new Map([
  ['acme', 'Acme Tools opens a second factory'],
  ['huaxin', '华信科技完成新一轮融资'],
]);

const Logged = z.object({ at: z.number(), request: Activity });

/** Serves the same HTTP API as a real CRM, over a few made-up clients. */
export function demoCrm(store: DemoStore): Router {
  const recordOnce =
    (schema: z.ZodType<Json>): RequestHandler =>
    async (http, response) => {
      const entry = { id: uuid(), at: Date.now(), request: schema.parse(http.body) };
      response.status(201).json(await store.record(`${http.path} ${http.get('idempotency-key')}`, entry));
    };

  return express
    .Router()
    .use(express.json({ limit: '10mb' }))
    .get('/clients', async (_request, response) => {
      const logged = (await store.entries()).flatMap((entry) => Logged.safeParse(entry).data ?? []);
      const recent = logged.filter(({ at }) => at > Date.now() - DUE_AFTER_MS).map(({ request }) => request.clientId);
      response.json({ data: CLIENTS.filter(({ id }) => !recent.includes(id)) });
    })
    .get('/clients/:id', (request, response) => {
      const found = CLIENTS.find(({ id }) => id === request.params.id);
      response.status(found ? 200 : 404).json(found ?? { error: 'There is no such client.' });
    })
    .get('/clients/:id/news', (request, response) => {
      const title = NEWS.get(request.params.id);
      response.json({ data: title ? [{ title, publishedAt: new Date(Date.now() - DAY_MS).toISOString() }] : [] });
    })
    .post('/tasks', recordOnce(Task))
    .post('/activities', recordOnce(Activity));
}
