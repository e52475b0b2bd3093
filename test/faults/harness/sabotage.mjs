// For `node --import`. Rewrites one built file as it is loaded, so the product needs no switch that breaks it.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const SABOTAGES = {
  fence: {
    file: '/dist/runtime/steps/claims.js',
    from: /(?<=function isHeldBy\(token\) \{\s+return ).+/,
    to: 'Prisma.sql`true`;',
  },
  key: { file: '/dist/engine/calls/tool-operation.js', from: /idempotencyKey: call\.id/, to: '$& + call.attempts' },
};

if (isMainThread) register(import.meta.url);

export async function load(url, context, nextLoad) {
  const { file, from, to } = SABOTAGES[process.env.SABOTAGE];
  const loaded = await nextLoad(url, context);
  if (!url.endsWith(file)) return loaded;
  const source = String(loaded.source);
  if (!from.test(source)) throw new Error(`${file} no longer has ${from}.`);
  return { ...loaded, source: source.replace(from, to) };
}
