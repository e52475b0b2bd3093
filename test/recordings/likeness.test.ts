// Likeness alone, with no help from the rules, on messages that no example was drawn from. Only totals are printed.
import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { ToolContext } from 'holdpoint';
import { likenessTool } from '../../agents/after-sales/reader/likeness-tool.ts';
import { createEmbedder } from '../../providers/openai/embedder.ts';
import { files, rowsOf } from './labelled-messages.ts';

const model = process.env.RECORDINGS_EMBEDDING_MODEL ?? 'Xenova/all-MiniLM-L6-v2';
/** HINT3 has one label for all of these. */
const ABOUT_REFUNDS = ['apply_refund', 'refund_status', 'refund_policy', 'exchange'];

const { definition } = likenessTool({});
let server: ChildProcess;
let ctx: ToolContext;

beforeAll(async () => {
  server = spawn(process.execPath, ['test/recordings/embedding-server.mjs', model], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const { value: baseUrl } = await createInterface(server.stdout!)[Symbol.asyncIterator]().next();
  if (!baseUrl) throw new Error(`The server for ${model} did not start.`);
  const embedder = createEmbedder({ model, baseUrl, apiKey: 'none' }, {}, (reason) => {
    throw new Error(reason);
  });
  const { signal } = new AbortController();
  const embed = async (texts: string[]) =>
    (await embedder!.embed(texts, signal))!.vectors.map((vector) => ({ model, vector }));
  ctx = { signal, embed } as ToolContext;
}, 600_000);

afterAll(() => void server.kill());

test.each(files)(
  'likeness finds order status and refunds in %s, and takes few other messages for a refund',
  async (file) => {
    const read: { route: string; intent: unknown }[] = [];
    for (const { text, route } of rowsOf(file))
      if (route) read.push({ route, intent: await definition.run({ text }, ctx) });
    const share = (route: string, intents: unknown[]) => {
      const meant = read.filter((row) => row.route === route);
      return meant.filter(({ intent }) => intents.includes(intent)).length / meant.length;
    };
    const figures = {
      status: share('query_order', ['query_order']),
      refund: share('apply_refund', ['apply_refund']),
      aboutRefunds: share('apply_refund', ABOUT_REFUNDS),
      person: share('transfer_human', ['transfer_human']),
      otherAsRefund: share('other', ['apply_refund']),
      otherAsAboutRefunds: share('other', ABOUT_REFUNDS),
      otherAsStatus: share('other', ['query_order']),
      otherAsPerson: share('other', ['transfer_human']),
    };
    const shown = Object.entries(figures).map(([name, value]) => `${name} ${value.toFixed(3)}`);
    process.stdout.write(`${file}, ${model}: ${shown.join(', ')}\n`);

    expect(figures.status).toBeGreaterThanOrEqual(0.85);
    expect(figures.aboutRefunds).toBeGreaterThanOrEqual(0.85);
    expect(figures.refund).toBeGreaterThanOrEqual(0.77);
    expect(figures.otherAsRefund).toBeLessThan(0.05);
    // Without this, a reader that took every message for a question about delivery would pass.
    expect(figures.otherAsStatus).toBeLessThan(0.1);
  },
  600_000,
);
