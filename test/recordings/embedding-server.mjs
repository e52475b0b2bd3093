// Serves a real embedding model on loopback, over OpenAI's protocol, and prints its address.
// Usage: node embedding-server.mjs <a Hugging Face model with ONNX weights>
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';

// The runtime is over 400 MB, so it is no dependency of the project. It is installed once, into the cache.
const [RUNTIME, VERSION] = ['@huggingface/transformers', '4.3.2'];
const folder = join(process.cwd(), `node_modules/.cache/holdpoint/transformers-${VERSION}`);
// npm writes this file last.
if (!existsSync(join(folder, 'package-lock.json'))) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', `${RUNTIME}@${VERSION}`], { cwd: folder });
}

const { pipeline } = createRequire(join(folder, 'package.json'))(RUNTIME);
const embed = await pipeline('feature-extraction', process.argv[2], { dtype: 'fp32' });

async function answer(request) {
  const { input } = await json(request);
  const vectors = (await embed(input, { pooling: 'mean', normalize: true })).tolist();
  return JSON.stringify({ data: vectors.map((embedding, index) => ({ index, embedding })) });
}

const server = createServer((request, response) => {
  answer(request).then(
    (body) => response.setHeader('content-type', 'application/json').end(body),
    (error) => response.writeHead(500).end(String(error)),
  );
});
server.listen(0, '127.0.0.1', () => process.stdout.write(`http://127.0.0.1:${server.address().port}\n`));
