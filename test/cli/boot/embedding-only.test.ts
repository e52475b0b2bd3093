import { expect, test } from '@jest/globals';
import { modelsOf } from '../../../cli/boot/models.ts';
import { readSettings } from '../../../cli/boot/settings.ts';

test('a server that is set only for an embedding model needs no chat model', () => {
  const server = { OPENAI_BASE_URL: 'http://127.0.0.1:1/v1' };
  expect(modelsOf(undefined, readSettings({ ...server, OPENAI_EMBEDDING_MODEL: 'mini' })).size).toBe(0);
  expect(() => modelsOf(undefined, readSettings(server))).toThrow(/Set OPENAI_MODEL/);
});
