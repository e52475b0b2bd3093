import { z } from 'zod';
import { pageOf } from '../../runtime/requests/paging.ts';
import { conflict } from '../../runtime/requests/refusal.ts';
import {
  createdWebhookSchema,
  createWebhook,
  newWebhookSchema,
  deleteWebhook,
} from '../../runtime/webhooks/manage-webhooks.ts';
import { resendDelivery, resendFailing } from '../../runtime/webhooks/retry-delivery.ts';
import {
  deliveryFilterSchema,
  deliverySchema,
  listDeliveries,
  listWebhooks,
  readWebhook,
  webhookFilterSchema,
  webhookSchema,
} from '../../runtime/webhooks/view.ts';
import { route } from '../route.ts';

export const webhookRoutes = [
  route({
    method: 'post',
    path: '/v1/webhooks',
    name: 'createWebhook',
    summary: 'Register a URL to be told of events from now on.',
    needs: 'administer',
    body: newWebhookSchema,
    result: createdWebhookSchema,
    statuses: [201],
    handle: ({ runtime, caller, body }) => createWebhook(runtime, caller, body),
  }),
  route({
    method: 'get',
    path: '/v1/webhooks',
    name: 'listWebhooks',
    summary: 'List webhooks, newest first.',
    needs: 'administer',
    query: webhookFilterSchema,
    result: pageOf(webhookSchema),
    handle: ({ runtime, caller, query }) => listWebhooks(runtime, caller, query),
  }),
  route({
    method: 'delete',
    path: '/v1/webhooks/:id',
    name: 'deleteWebhook',
    summary: 'Delete a webhook with its deliveries, sent or not.',
    needs: 'administer',
    result: webhookSchema,
    async handle({ runtime, caller, params }) {
      const webhook = await readWebhook(runtime, caller, params.id);
      if (runtime.channelUrls?.includes(webhook.url))
        throw conflict('IN_SETTINGS', `The settings name ${webhook.url}. Take it out of them first.`);
      await runtime.writer.transaction('upkeep', (write) =>
        deleteWebhook(write, caller.tenant, webhook.id, caller.actor),
      );
      return webhook;
    },
  }),
  route({
    method: 'get',
    path: '/v1/webhooks/:id/deliveries',
    name: 'listDeliveries',
    summary: 'List a webhook’s deliveries, newest first.',
    needs: 'administer',
    query: deliveryFilterSchema,
    result: pageOf(deliverySchema),
    handle: ({ runtime, caller, params, query }) => listDeliveries(runtime, caller, params.id, query),
  }),
  route({
    method: 'post',
    path: '/v1/webhooks/:id/resend',
    name: 'resendFailingDeliveries',
    summary: 'Send again now every delivery whose last attempt failed.',
    needs: 'administer',
    result: z.object({ resent: z.int() }),
    statuses: [202],
    handle: async ({ runtime, caller, params }) => ({ resent: await resendFailing(runtime, caller, params.id) }),
  }),
  route({
    method: 'post',
    path: '/v1/deliveries/:id/resend',
    name: 'resendDelivery',
    summary: 'Send a delivery again now, with the same id.',
    needs: 'administer',
    result: deliverySchema,
    statuses: [202],
    handle: ({ runtime, caller, params }) => resendDelivery(runtime, caller, params.id),
  }),
];
