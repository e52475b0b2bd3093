import { beforeAll, expect, test } from '@jest/globals';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { RunView } from '../../api/types.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

type Operation = { responses: Record<string, { content: Record<string, { schema: object }> }> };
type Document = {
  paths: Record<string, Record<string, Operation>>;
  components: { responses: Operation['responses'] };
};

const stack = useStack({ env: { SHOP_URL: 'demo' } });
const REFUND = { agent: 'refund', userId: 'demo', input: { orderId: '10086', amount: 100 } };
let run: RunView;

beforeAll(async () => {
  const { id } = await stack.run(REFUND);
  await stack.decide((await stack.pendingApproval(id)).id, 'approve');
  run = await stack.ended(id);
});

test('serves a valid OpenAPI document, with no key', async () => {
  const document = (await (await fetch(`${stack.url}/openapi.json`)).json()) as Document;
  expect(await new Validator().validate(document)).toEqual({ valid: true });
});

test('answers as its OpenAPI document says', async () => {
  const { paths, components } = await stack.get<Document>('/openapi.json');
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  async function check(method: string, template: string, ids: unknown[] = [], body?: object) {
    const answer = await stack.send(
      method,
      template.replace(/\{\w+\}/g, () => String(ids.shift())),
      body,
    );
    const { responses } = paths[template]![method]!;
    const { content } = (answer.status < 400 ? responses[answer.status] : components.responses.Problem)!;
    const validate = ajv.compile(content[answer.headers.get('content-type')!.split(';')[0]!]!.schema);
    validate(answer.body);
    expect({ template, errors: validate.errors }).toEqual({ template, errors: null });
    return answer.status;
  }

  const waiting = await stack.run(REFUND);
  const approvalId = waiting.waitingFor[0]?.id;
  const statuses = [
    await check('get', '/v1/runs'),
    await check('get', '/v1/runs/{id}', [run.id]),
    await check('get', '/v1/runs/{id}', [waiting.id]),
    await check('get', '/v1/runs/{id}/steps', [run.id]),
    await check('get', '/v1/runs/{id}/steps', [waiting.id]),
    await check('get', '/v1/threads/{id}', [run.threadId]),
    await check('get', '/v1/calls/{id}', [run.effects[0]?.id]),
    await check('get', '/v1/approvals'),
    await check('get', '/v1/effects'),
    await check('get', '/v1/audit'),
    await check('get', '/v1/agents'),
    await check('post', '/v1/approvals/{id}/decisions', [approvalId], { decision: 'reject' }),
  ];
  expect(new Set(statuses)).toEqual(new Set([200]));
  expect(await check('post', '/v1/runs', [], REFUND)).toBe(202);
  expect(await check('post', '/v1/runs', [], {})).toBe(400);
});

test('shows jobs by agent and node in Bull Board, to those who have signed in', async () => {
  const steps = await stack.steps(run.id);
  const path = `/queues/api/queues?activeQueue=${steps[0]?.job.queue}&status=completed&jobsPerPage=100`;
  for (const each of ['/queues', path]) expect((await fetch(stack.url + each)).status).toBe(401);
  expect(await stack.get('/queues')).toContain('Holdpoint queues');

  type Board = { queues: { jobs: { id: string; name: string }[] }[] };
  const names = await until(async () => {
    const jobs = (await stack.get<Board>(path)).queues.flatMap((queue) => queue.jobs);
    const found = steps.map(({ job }) => jobs.find(({ id }) => id === job.id)?.name);
    return found.every(Boolean) && found;
  });
  expect(names).toEqual(steps.map(({ node }) => `refund.${node}`));
});

test('logs each step with its run, node and trace', async () => {
  const steps = await stack.steps(run.id);
  const lines = () => stack.logs.filter(({ runId, msg }) => runId === run.id && msg === 'Step succeeded.');
  await until(() => lines().length >= steps.length);
  expect(run.traceId).toMatch(/^(?!0+$)[\da-f]{32}$/);
  for (const { id, node } of steps) {
    expect(lines()).toContainEqual(expect.objectContaining({ stepId: id, node, traceId: run.traceId }));
  }
});

test("continues the caller's trace", async () => {
  const traceId = '4bf92f3577b34da6a3ce929d0e0e4736';
  const traced = await stack.run(REFUND, { traceparent: `00-${traceId}-00f067aa0ba902b7-01` });
  expect(traced.traceId).toBe(traceId);
});
