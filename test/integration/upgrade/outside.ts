import { packagePath } from '../../../runtime/package.ts';
import { type ModelServer, type Received, type Reply, startModelServer } from '../../support/model-server.ts';
import { type Asked, startJsonService, startMailServer } from '../../support/services.ts';
import { anOrder, startShop, type TestShop } from '../../support/shop.ts';

export interface Sent {
  amount: number;
  key: string;
}

/** The services that the agents of `config.ts` talk to. Each knows only what it was sent since it started. */
export interface Outside {
  /** The settings that lead a Holdpoint to them. */
  env: Record<string, string>;
  /** How the bank treats an account, if it does not simply pay. */
  manners: Map<string, 'refuses' | 'fails' | 'hangs'>;
  /** Every request to the bank, repeats included. */
  sent(account: string): Sent[];
  /** The requests to a path of the CRM, or to `/hook`. */
  asked(path: string): Asked[];
  webhookUrl: string;
  shop: TestShop;
  model: ModelServer;
  mails: unknown[];
  close(): Promise<unknown>;
}

const CLIENT = {
  id: 'c1',
  name: 'Kim',
  company: 'Acme',
  stage: 'lead',
  email: 'kim@acme.example',
  doNotContact: false,
};

function answer({ messages }: Received): Reply {
  const system = JSON.stringify(messages[0]);
  if (system.includes('sales client')) return { json: { action: 'send_email', reason: 'A new lead.', headline: null } };
  // The after-sales agent then reads the message by its rules.
  if (!system.includes('Pay what is asked.')) return { status: 400 };
  const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content as string);
  if (results.length > 0) return results.join(', ');
  const names = ['pay', 'pay_gated', 'pay_gated'];
  return { calls: names.map((name, index) => ({ name, args: { account: 'clerk', amount: index + 1 } })) };
}

export async function startOutside({ takesWebhooks }: { takesWebhooks: boolean }): Promise<Outside> {
  const orders = [anOrder({ id: 'W1001' }), anOrder({ id: 'W1002', customerId: 'bo', total: 80_000 })];
  const [service, mail, shop, model] = await Promise.all([
    startJsonService(),
    startMailServer(),
    startShop({ orders }),
    startModelServer(answer),
  ]);
  const manners: Outside['manners'] = new Map();
  service.play({
    '/bank': ({ body }) => manners.get((body as { account: string }).account) ?? 'pays',
    '/crm/clients/c1': () => CLIENT,
    '/crm/clients/c1/news': () => ({ data: [] }),
    '/crm/activities': () => ({ id: 1 }),
    '/hook': () => (takesWebhooks ? 204 : 503),
  });
  return {
    env: {
      ...model.env,
      HOLDPOINT_CONFIG: packagePath('test/integration/upgrade/config.ts'),
      HOLDPOINT_AUDIT_SECRET: 'the-audit-secret-of-the-upgrade-test',
      HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS: 'true',
      // A worker sweeps several times in each lease.
      HOLDPOINT_LEASE_MS: '6000',
      BANK_URL: `${service.url}/bank`,
      CRM_URL: `${service.url}/crm`,
      SHOP_URL: shop.url,
      SMTP_URL: mail.url,
    },
    manners,
    sent: (account) =>
      service
        .asked('/bank')
        .map(({ body }) => body as Sent & { account: string })
        .filter((payment) => payment.account === account)
        .map(({ amount, key }) => ({ amount, key })),
    asked: service.asked,
    webhookUrl: `${service.url}/hook`,
    shop,
    model,
    mails: mail.mails,
    close: () => Promise.all([service.close(), mail.close(), shop.stop(), model.close()]),
  };
}
