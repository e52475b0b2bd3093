import type { Translation } from './translation.ts';

export const en = {
  field: {
    required: 'Fill this in.',
    invalid: 'This is not in the form that is needed.',
    invalidWithin: 'Its part “{{part}}” is missing or not valid.',
    whole: 'It must be a whole number.',
    above: 'It must be more than {{limit}}.',
    below: 'It must be less than {{limit}}.',
    atLeast: 'It must be at least {{limit}}.',
    atMost: 'It must be at most {{limit}}.',
    minLength: 'It needs at least {{limit}} characters.',
    maxLength: 'It can have at most {{limit}} characters.',
  },
  number: {
    readAs: 'Read as {{sum}}',
    example: 'Write it like {{example}}',
    unreadable: '{{field}}: “{{text}}” is not a number. Write only digits, with a point before any decimals.',
    ambiguous:
      '{{field}}: “{{text}}” could be read in two ways. Do you mean thousands or decimals? Write thousands with no separator, or decimals after a point and with no spare zeros.',
    negative: '{{field}} cannot be negative.',
    decimals: '{{field}}: “{{text}}” has more decimals than {{currency}} has.',
    tooLong: '{{field}} has a number with too many digits to be kept exact. If it is an id, send it as text.',
  },
};

export const zh: Translation<typeof en> = {
  field: {
    required: '请填写此项。',
    invalid: '格式不正确。',
    invalidWithin: '其中的“{{part}}”缺失或无效。',
    whole: '必须是整数。',
    above: '必须大于 {{limit}}。',
    below: '必须小于 {{limit}}。',
    atLeast: '不能小于 {{limit}}。',
    atMost: '不能大于 {{limit}}。',
    minLength: '至少需要 {{limit}} 个字符。',
    maxLength: '最多 {{limit}} 个字符。',
  },
  number: {
    readAs: '识别为 {{sum}}',
    example: '请按 {{example}} 的格式填写',
    unreadable: '{{field}}：“{{text}}”不是数字。请只填写数字和小数点。',
    ambiguous:
      '{{field}}：“{{text}}”有两种读法，是千位分隔还是小数？整数请去掉分隔符；小数请用小数点，并去掉末尾多余的零。',
    negative: '{{field}}不能为负数。',
    decimals: '{{field}}：“{{text}}”的小数位数超出了 {{currency}} 允许的位数。',
    tooLong: '{{field}}中的数字位数过多，无法精确保存。如果是编号，请以文本形式填写。',
  },
};
