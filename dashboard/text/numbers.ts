import type { Translation } from './translation.ts';

export const en = {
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
