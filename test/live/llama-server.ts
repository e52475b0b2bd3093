import { basename, join } from 'node:path';
import { afterAll } from '@jest/globals';
import { startServer } from '../support/server-process.ts';

/** Small, so that a test can overflow it. */
export const CONTEXT_TOKENS = 2048;

async function serve(file: string, ...options: string[]) {
  const server = await startServer({
    path: process.env.TEST_LLAMA_SERVER!,
    args: (port) => ['--model', file, '--port', String(port), '--parallel', '1', ...options],
    url: (port) => `http://127.0.0.1:${port}/v1`,
    ready: /server is listening/,
    crashSignal: 'SIGKILL',
  });
  afterAll(() => server.stop());
  return { model: basename(file, '.gguf'), baseUrl: server.url, apiKey: 'none' };
}

/** A real chat model. Unless a call sets a temperature, it takes the likeliest token, so that a score can be repeated. */
export function startChatModel() {
  const template = ['--jinja', '--chat-template-file', join(process.cwd(), 'test/live/chat-template.jinja')];
  return serve(process.env.TEST_CHAT_MODEL!, '--ctx-size', String(CONTEXT_TOKENS), '--temp', '0', ...template);
}

export const startEmbeddingModel = () => serve(process.env.TEST_EMBEDDING_MODEL!, '--embeddings');
