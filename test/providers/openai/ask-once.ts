import { afterAll, beforeAll } from '@jest/globals';
import { createModels } from '../../../providers/create-models.ts';
import type { ModelRequest, ModelSettings } from '../../../sdk/models/model.ts';
import { startModelServer, type ModelServer, type Reply } from '../../support/model-server.ts';

export const HELLO: ModelRequest = { messages: [{ role: 'user', content: 'Hello' }] };

/** A model server for one test file, and a way to make one attempt at it through the real client. */
export function useModelServer(shared: ModelSettings = {}) {
  let server: ModelServer;
  beforeAll(async () => {
    server = await startModelServer();
  });
  afterAll(() => server.close());

  function connect(replies: Reply[], settings: ModelSettings = {}) {
    server.play(replies);
    const models = createModels({ main: { baseUrl: server.url, model: 'test-model', ...shared, ...settings } }, {});
    const tokens: string[] = [];
    const complete = (request = HELLO, signal = new AbortController().signal) =>
      models.get('main')!.complete(request, { signal, onToken: (text) => tokens.push(text) });
    return { complete, tokens, requests: server.requests };
  }
  return { connect, askOnce: (reply: Reply) => connect([reply]).complete(), server: () => server };
}
