import { expect, test } from '@jest/globals';
import type { ModelRequest } from '../../../sdk/models/model.ts';
import { useModelServer } from '../openai/ask-once.ts';

const { connect, server } = useModelServer();

type Messages = ModelRequest['messages'];
type Part = { type: string; [more: string]: unknown };

const PNG = 'iVBORw0KGgoAAAANSUhEUg==';
const URL_OF_PNG = `data:image/png;base64,${PNG}`;
const image = (url: string) => ({ type: 'image_url', image_url: { url } });
const pdf = { type: 'file', file: { file_data: 'data:application/pdf;base64,JVBERi0x', filename: 'file.pdf' } };
const note = { type: 'text', text: expect.stringContaining('could not be shown') };
const user = (content: string | Part[]) => ({ role: 'user', content }) as const;

test.each<[Part, object]>([
  [{ type: 'image', mimeType: 'image/png', data: PNG }, image(URL_OF_PNG)],
  [{ type: 'image', source_type: 'base64', mime_type: 'image/jpeg', data: PNG }, image(URL_OF_PNG)],
  [{ type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } }, image(URL_OF_PNG)],
  [{ type: 'image', image: 'https://shop.example/a.png' }, image('https://shop.example/a.png')],
  [{ type: 'image_url', image_url: URL_OF_PNG }, image(URL_OF_PNG)],
  [{ type: 'input_image', image_url: URL_OF_PNG }, image(URL_OF_PNG)],
  [{ type: 'file', mediaType: 'image/png', url: URL_OF_PNG }, image(URL_OF_PNG)],
  [{ type: 'file', mimeType: 'application/pdf', data: 'JVBERi0x' }, pdf],
  [pdf, pdf],
  [
    { type: 'audio', mimeType: 'audio/mpeg', data: 'SUQz' },
    { type: 'input_audio', input_audio: { data: 'SUQz', format: 'mp3' } },
  ],
  [
    { type: 'input_text', text: 'Hello', id: 7 },
    { type: 'text', text: 'Hello' },
  ],
  [{ type: 'image', data: 7 }, note],
  [{ type: 'text' }, note],
  [{ type: 'sticker', name: 'cat' }, note],
])('sends the part %j in a shape that the provider knows', async (part, sent) => {
  const { complete, requests } = connect(['Hi']);
  await complete({ messages: [{ ...user([part]), name: 'Ann Lee' }] });
  expect(requests[0]?.messages).toEqual([{ role: 'user', name: 'Ann_Lee', content: [sent] }]);
});

function refusing(isRefused: (sent: string) => boolean, status: number, message: string) {
  const { complete, requests } = connect([]);
  server().play(({ messages }) =>
    isRefused(JSON.stringify(messages)) ? { status, body: { error: { message } } } : 'Hi',
  );
  return async (messages: Messages, more: Partial<ModelRequest> = {}) => {
    await complete({ messages, ...more });
    return JSON.stringify(requests.at(-1)?.messages);
  };
}

test('leaves out an earlier image that the provider refuses, and still shows a new one', async () => {
  const send = refusing((sent) => sent.includes('expired'), 400, 'Error while downloading.');
  const sent = await send([user([image('https://shop.example/expired.png')]), user([image(URL_OF_PNG)])]);
  expect(sent).toMatch(new RegExp(`could not be shown.*${PNG}`));
});

test('tells a model that reads only text of an image, but rests no structured answer on that', async () => {
  const send = refusing((sent) => sent.includes(PNG), 500, 'image input is not supported');
  const asked = [user([{ type: 'text', text: 'What is this?' }, image(URL_OF_PNG)])];
  const format = { type: 'object' };
  expect(await send(asked)).toMatch(/What is this\?.*could not be shown/);
  await expect(send(asked, { format })).rejects.toThrow('image input is not supported');
  expect(await send([...asked, user('Never mind.')], { format })).toContain('Never mind.');
});

test('refuses a question that is too long, and sends an excerpt of it on later turns', async () => {
  const send = refusing((sent) => sent.length > 50_000, 400, 'Over the maximum context length.');
  const long = user('word '.repeat(100_000));
  await expect(send([long])).rejects.toMatchObject({ code: 'CONTEXT_OVERFLOW' });
  expect(await send([long, user('And now?')])).toMatch(/excerpt.*And now\?/);
});

test("does without an earlier turn's reasoning that the provider can no longer read", async () => {
  const send = refusing((sent) => sent.includes('stale'), 400, 'The encrypted content could not be verified.');
  const provider = { model: 'test-model', reasoning_details: [{ type: 'reasoning.encrypted', data: 'stale' }] };
  expect(await send([user('One'), { role: 'assistant', content: 'Two', provider }, user('Three')])).toContain('Two');
});

test('mends half a character for a server that cannot read it', async () => {
  const send = refusing((sent) => sent.includes(String.raw`\ud83d`), 400, 'no low surrogate in string');
  expect(await send([user('Half \ud83d'), user([{ type: 'text', text: '\ud83d and 😀' }])])).toMatch(/Half \ufffd.*😀/);
});
