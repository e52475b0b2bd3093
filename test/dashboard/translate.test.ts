import { expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import { translations } from '../../agents/after-sales/translations.ts';
import { SERVER_PHRASES } from '../../graph/server-phrases.ts';
import { translate } from '../../graph/translate.ts';
import { translationsSchema } from '../../sdk/translations.ts';

const phrases = { ...SERVER_PHRASES.zh, ...translations.zh };

test.each([
  ['Refund $20.00 for order 10086', '订单 10086 退款 $20.00'],
  ['Refund $1.00 for order {sum} $& for order Paid', '订单 {sum} $& for order Paid 退款 $1.00'],
  [
    'The refund of order 7 was not paid. Nobody approved "issue_refund" in time, so it was not carried out.',
    '订单 7 的退款未支付。“退款”无人及时审批，因此未执行。',
  ],
  [
    'The refund re_1 of $9.00 for order 7 failed at the payment provider. Only $3.00 was paid.',
    '订单 7 的 $9.00 退款（re_1）在支付机构处失败。仅支付了 $3.00。',
  ],
  ['The customer asked for a person.\nuser: Paid', '客户要求转人工。\n客户：Paid'],
  ['Refund everything', 'Refund everything'],
  ['constructor', 'constructor'],
])('translates %j', (written, shown) => {
  expect(translate(written, phrases)).toBe(shown);
});

test('ends on a phrase that is only a placeholder', () => {
  expect(translate('a', { '{...all}': '“{...all}”' })).toBe('“a”');
});

test('refuses a translation that drops a placeholder', () => {
  const tool = { name: 'pay', description: '', input: z.object({}), run: () => null };
  expect(() => defineTool({ ...tool, translations: { zh: { 'Pay {sum}': '付款' } } })).toThrow(
    'same placeholders: {sum}',
  );
  expect(translationsSchema.safeParse(SERVER_PHRASES).error).toBeUndefined();
});
