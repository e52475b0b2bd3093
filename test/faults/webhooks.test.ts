import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from '@jest/globals';
import type { DeliveryView } from '../../api/types.ts';
import { DEMO_REQUEST } from '../../cli/demo/shop/index.ts';
import { sealed } from '../support/audit.ts';
import { startHoldpoint } from '../support/holdpoint-process.ts';
import { newStorage } from '../support/storage.ts';
import { until } from '../support/until.ts';

test('delivers a webhook whose sender was killed in mid-attempt', async () => {
  const ids: unknown[] = [];
  // It never answers the first attempt.
  const receiver = createServer(({ headers }, response) => ids.push(headers['webhook-id']) > 1 && response.end());
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const storage = await newStorage();
  const env = {
    ...storage.env,
    SHOP_URL: 'demo',
    HOLDPOINT_LEASE_MS: '3000',
    HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS: 'true',
  };
  let server = await startHoldpoint('start', env);
  try {
    const { id } = await server.post('/v1/webhooks', { url, events: ['approval.requested'] });
    await server.run({ agent: 'after-sales', ...DEMO_REQUEST });
    await until(() => ids.length === 1);
    await server.kill();

    server = await startHoldpoint('start', env);
    const [delivery] = await until(async () => {
      const done = await server.list<DeliveryView>(`/v1/webhooks/${id}/deliveries?status=succeeded`);
      return done.length > 0 && done;
    });
    expect(ids).toEqual([delivery?.id, delivery?.id]);
    expect((await sealed(server)).ok).toBe(true);
  } finally {
    await server.kill();
    receiver.close().closeAllConnections();
    await storage.remove();
  }
}, 180_000);
