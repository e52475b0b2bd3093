import { serveChat } from '../../testing/recordings/chat-server.ts';

const TOPICS = [/cat|kitten|pet|猫/i, /ship|courier|parcel|快递/i, /order|订单/i, /refund|money back/i];

/** Texts on the same topics get the same vector, whatever their words and numbers. */
export const embedByTopic = (text: string) => [...TOPICS.map((topic) => (topic.test(text) ? 1 : -0.1)), 0.1];

/** An embedding model on loopback. It counts a token for each text. */
export async function startEmbeddingServer() {
  const state = { isDown: false };
  const server = await serveChat((body, response, { url }) => {
    if (state.isDown || url !== '/v1/embeddings') throw new Error('No embeddings here.');
    const input = body.input as string[];
    // A provider need not keep the order.
    const data = input.map((text, index) => ({ index, embedding: embedByTopic(text) })).toReversed();
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ data, usage: { prompt_tokens: input.length } }));
  });
  return Object.assign(state, server);
}
