// For `node --import`. Rewrites the product's code as it is loaded, so the product needs no switch that breaks it.
// The code is found by its text, in whichever file holds it. Each file that is changed leaves its name in a log.
import { appendFileSync } from 'node:fs';
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) register(import.meta.url);

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (loaded.format !== 'module' || url.includes('/node_modules/')) return loaded;
  const { from, to, log } = JSON.parse(process.env.SABOTAGE);
  const source = String(loaded.source);
  const broken = source.replace(new RegExp(from), to);
  if (broken === source) return loaded;
  appendFileSync(log, `${url}\n`);
  return { ...loaded, source: broken };
}
