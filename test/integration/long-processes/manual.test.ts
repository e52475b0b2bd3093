import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { createClient, type Client } from 'holdpoint/client';
import { startHoldpoint, type HoldpointProcess } from '../../support/holdpoint-process.ts';
import { samplesOf } from '../../support/manual.ts';
import { useScratchFolders } from '../../support/scratch-folder.ts';
import { newStorage, type Storage } from '../../support/storage.ts';

const [sample = ''] = samplesOf('docs/long-processes.md');
const newFolder = useScratchFolders();

const requests: string[] = [];
const shop = createServer((request, response) => {
  void text(request).then((body) =>
    response.end(JSON.stringify({ id: `id${requests.push(`${request.url} ${body}`)}` })),
  );
});

let storage: Storage;
let holdpoint: HoldpointProcess;
let client: Client;
beforeAll(async () => {
  const HOLDPOINT_CONFIG = join(newFolder('return'), 'holdpoint.config.ts');
  writeFileSync(HOLDPOINT_CONFIG, sample);
  await once(shop.listen(0, '127.0.0.1'), 'listening');
  const SHOP_URL = `http://127.0.0.1:${(shop.address() as AddressInfo).port}`;
  storage = await newStorage();
  holdpoint = await startHoldpoint('start', { ...storage.env, HOLDPOINT_CONFIG, SHOP_URL });
  client = createClient(holdpoint);
}, 120_000);
afterAll(async () => {
  await holdpoint.kill('SIGTERM');
  shop.close().closeAllConnections();
  await storage.remove();
});

async function sendBack(orderId: string, amount: number) {
  requests.length = 0;
  const submission = { agent: 'return', input: { orderId, amount }, metadata: { orderId } };
  const { id, waitingFor } = await client.runs.submit(submission, { wait: 30 });
  expect(waitingFor).toMatchObject([{ kind: 'event', event: { name: 'parcel.received', key: orderId } }]);
  await client.events.send({ name: 'parcel.received', key: orderId });
  return client.runs.get(id, { wait: 30 });
}

test('the return in the manual has under 80 lines, and refunds a small sum once the parcel is in', async () => {
  expect(sample.split('\n').length).toBeLessThan(80);
  const run = await sendBack('1001', 1500);
  expect(run).toMatchObject({ status: 'succeeded', output: { refundId: 'id3' } });
  expect(requests.map((request) => request.split(' ')[0])).toEqual(['/stock', '/labels', '/refunds']);
  expect((await client.ledger.list()).data).toMatchObject([{ amount: 1500, status: 'paid', byAllowance: true }]);
  expect((await client.allowances.list()).data).toMatchObject([{ tool: 'refund', used: { USD: 1500 } }]);
  expect((await client.runs.list({ metadata: { orderId: 1001 } })).data).toMatchObject([{ id: run.id }]);
});

test('it voids the label and puts the stock right when a larger refund is rejected', async () => {
  const { id, waitingFor } = await sendBack('1002', 2001);
  await client.approvals.decide(waitingFor[0]!.id!, { decision: 'reject' });
  expect(await holdpoint.ended(id)).toMatchObject({ status: 'failed', undo: { status: 'done' } });
  expect(requests.slice(2)).toEqual(['/labels/cancel {"id":"id2"}', '/stock/cancel {"id":"id1"}']);
  await expect(client.runs.retry(id)).rejects.toMatchObject({ status: 409, code: 'RUN_UNDONE' });
});
