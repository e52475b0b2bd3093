import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { defineAgent, toolLoop } from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';
import { asksForSummary } from '../../../sdk/memory/window.ts';
import { skippingThought, withoutThought } from '../../../sdk/models/thoughts.ts';

test.each([
  ['\n<think>Is it <b>?</think>\n\nYes.', 'Yes.'],
  ['<think>It never ends', ''],
  ['<thing> is a tag.', '<thing> is a tag.'],
  ['Write <think>so</think>\nand go on.', 'Write <think>so</think>\nand go on.'],
])('%j says %j, however it is cut into tokens', (text, said) => {
  expect(withoutThought(text)).toBe(said);
  fc.assert(
    fc.property(fc.array(fc.nat(text.length)), (places) => {
      const cuts = [0, ...places.toSorted((a, b) => a - b)];
      let passed = '';
      const push = skippingThought((token) => (passed += token));
      cuts.forEach((cut, index) => push(text.slice(cut, cuts[index + 1])));
      return passed === said;
    }),
  );
});

test.each(['<think>Hmm.</think>', 'Hmm.\n</think>\n\n'])('%j is in no reply and no summary', async (thought) => {
  const model = scriptedModel((request) => thought + (asksForSummary(request) ? 'The notes.' : 'The reply.'));
  const kit = testKit(defineAgent({ name: 'chat', graph: toolLoop({ memory: { turns: 1 } }) }), { model });
  await kit.run({ message: 'One', threadKey: 'a' });
  const run = await kit.run({ message: 'Two', threadKey: 'a' });
  expect([run.reply, run.output.summary]).toEqual(['The reply.', expect.objectContaining({ text: 'The notes.' })]);
});
