// The words by which a question is matched to a passage of the shop's policies.
import { stemmer } from 'stemmer';
import { respell } from '../reader/spelling.ts';
import { clean } from '../reader/tokens.ts';

/** Shops and customers have many words for each of these. "How long" is answered by "5 days", and "how much" by "$5". */
const NOTIONS = {
  RETURN: /\b(?:return\w*|refund\w*|money.back|send\w* (?:\w+ )?back)\b|退[货貨款]?/,
  EXCHANGE: /\b(?:exchang\w+|swap\w*|replac\w+)\b|[换換][货貨]?/,
  WARRANTY: /\b(?:warrant\w+|guarantee\w*)\b|保修期?|[质質]保期?/,
  DELIVERY:
    /\b(?:deliver\w*|ship(?:s|ped|ping|ments?)?|postage|dispatch\w*|arriv\w+|send\w*)\b|[发發送到][货貨]|配送|快[递遞]|送[达達到]|寄到?|[运運邮郵](?=[费費])|(?<=包)[邮郵]|(?<=能)到/,
  COST: /\b(?:how much|costs?|fees?|charg\w+|prices?|pay\w*|free|expense|usd|eur|euros?|dollars?)\b|\p{Sc}|免?[费費]用?|包(?=[邮郵 ])|多少[钱錢]|承[担擔]|元/u,
  TIME: /\b(?:how (?:long|soon|fast|quickly)|when|times?|(?:hour|day|week|month|year)s?|period|window|deadline)\b|多久|[几幾]?天|工作日|[个個]月|年|[时時][间間候]/,
  FAULT: /\b(?:damaged?|broken?|breaks?|fault\w*|defect\w*)\b|[质質]量[问問][题題]|[损損]?[坏壞]|故障/,
  ABROAD:
    /\b(?:international\w*|abroad|overseas|worldwide|countr\w+|outside|domestic\w*|only +(?:within|to|in)(?= \D))\b|[国國][外际際]|海外|境外/,
};
/** How long money takes to come back is another question than how long goods may. */
const PAYOUT =
  /\b(?:refunds?|money)\b[^.!?]*\b(?:takes?|within|issued|processed|paid|credited|appears?|arrives?)\b|\b(?:we refund|takes?\b[^.!?]*\brefund)|退款[^。！？]*(?:到[账賬帳]|原路|工作日)/;
/** What a passage is about. One about returns that mentions postage is not the one about delivery. */
export const TOPICS: readonly string[] = ['RETURN', 'EXCHANGE', 'WARRANTY', 'DELIVERY'];

/** Words that every question and every policy has. */
const EMPTY_WORDS = new Set(
  `a about after all also am an and any anything are as at be been before but by can could did do does dont for from get
  gets got had has have hello hey hi how i id if im in into is it its just know like long many may me much my need no not of
  ok on or our please pls should so some something tell than thank thanks that the their them then there these they this
  those to u ur us want was we were what whats where which who why will with would you your yes
  accept actually allow available come comes cover covered covers exactly full give happen happens included item items make normally offer order orders
  policies policy possible product products provide purchase rules still take takes terms thing things usually work works
  的 了 吗 呢 啊 是 有 我 你 您 们 你们 我们 的是 请 请问 什么 怎么 怎样 如何 多少 谁 能 可以 要 需要 会 在 内 出 没有 有没有 是否
  一般 支持 政策 规定 商品 产品 订单 东西 你好 这个`.split(/\s+/),
);

const words = new Intl.Segmenter('zh', { granularity: 'word' });

/** Notions in capitals, and the stems of the other words, with repeats. */
export function termsOf(text: string): string[] {
  let rest = clean(text)
    .toLowerCase()
    .replaceAll("'", '')
    .replace(/[a-z]+/g, respell);
  const notions = PAYOUT.test(rest) && NOTIONS.TIME.test(rest) ? ['PAYOUT'] : [];
  for (const [notion, { source }] of Object.entries(NOTIONS)) {
    rest = rest.replace(new RegExp(source, 'gu'), () => {
      notions.push(notion);
      return ' ';
    });
  }
  const others = [...words.segment(rest)].map(({ segment }) => segment);
  return [...notions, ...others.filter((word) => /\p{L}/u.test(word) && !isEmpty(word)).map(stemmer)];
}

/** The segmenter may join two empty Chinese words into one. */
const isEmpty = (word: string): boolean =>
  EMPTY_WORDS.has(word) || (/^\p{Script=Han}+$/u.test(word) && word.split('').every((each) => EMPTY_WORDS.has(each)));
