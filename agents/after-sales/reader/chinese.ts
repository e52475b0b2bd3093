// These phrases are matched against simplified or traditional text with no spaces. Punctuation is "." and a number
// or an id is "0". In a phrase, "…" stands for up to eight characters of the same clause.
import type { Phrasebook } from './reading.ts';

const anyOf = (...phrases: string[]): RegExp => new RegExp(phrases.join('|').replaceAll('…', '[^.]{0,8}?'), 'g');

const REFUND = '(?:退[款货貨钱錢费費]|退)';
const EXCHANGE = '(?:[换換][货貨新]|[更调調][换換]|[换換](?:一?[个個件台双雙]|成)|[要想][换換]|^[换換])';
const ORDER = '(?:[订訂][单單]|[单單][号號]|包裹|快[递遞]|[东東]西|商品|[货貨]|0)';
const NOT_WANT = '(?:不(?:想|要|用|需要|打算|是要?)|[无無]需|[别別]|先不)(?:再|申[请請]|[给給]我)?';

export const chinese: Phrasebook = {
  rules: [
    {
      intent: null,
      phrases: anyOf(
        `${NOT_WANT}(?:[换換][货貨]?|[转轉]?人工|取消${REFUND}?)`,
        '[没沒]有?(?:[坏壞]|破[损損]|[质質]量[问問][题題])',
        '退(?:出|[订訂]|休|步)|人工智能|取消…(?:[订訂][阅閱]|[会會][员員]|[账賬帳][号號户戶])',
      ),
    },
    {
      intent: 'apply_refund',
      inferred: true,
      phrases: anyOf(`(?:要不要|能不能|可不可以|能否|是否(?:可以|能)?)${REFUND}`),
    },
    {
      intent: 'cancel_refund',
      phrases: anyOf(
        `(?:取消|撤[销銷回])(?:一下|我的|[这這那][个個笔筆]|(?:[订訂][单單])?0的)?(?:${REFUND}|申[请請])`,
        `${REFUND}(?:申[请請])?(?:[帮幫给給]我)?(?:取消|撤[销銷回]|不要了)`,
        `(?:${NOT_WANT}|不)${REFUND}`,
      ),
    },
    {
      intent: 'refund_policy',
      phrases: anyOf(
        `退[款货貨换換]{1,2}的?(?:政策|[规規][则則定]|[条條]件|期限|流程)`,
        `(?:[几幾]天|多少天|多久)(?:之?[内內])?(?:可以|能)${REFUND}|什[么麼]情[况況]…${REFUND}`,
      ),
    },
    {
      intent: 'refund_status',
      phrases: anyOf(
        `退[款货貨]…(?:[进進][度展]|[状狀][态態]|到[账賬帳哪]|怎[么麼][样樣]|如何了|[结結]果|多久|了[吗嗎没沒]|什[么麼][时時]候)`,
        `(?:查|[没沒]有?收到)(?:[询詢看]|一?下|我的){0,3}退款|退了[吗嗎没沒]|什[么麼][时時]候…退`,
      ),
    },
    { intent: 'apply_refund', inferred: true, phrases: anyOf(`(?:能|可以)${REFUND}[吗嗎么麼]`) },
    { intent: 'apply_refund', phrases: anyOf(REFUND, `取消…${ORDER}|${ORDER}…取消(?!了)`) },
    { intent: 'exchange', phrases: anyOf(EXCHANGE) },
    {
      intent: 'report_defect',
      phrases: anyOf(
        '[坏壞][了的掉]|[损損][坏壞]|破[损損了]|[碎裂]了|故障|瑕疵|缺陷|漏[水液气氣]|[质質]量…(?:[问問][题題]|差)',
        '不能用|用不了|不工作|[开開]不了[机機]|[无無]法(?:使用|[开開][机機])|[维維保]修|修理',
      ),
    },
    {
      intent: 'transfer_human',
      phrases: anyOf('人工|真人|投[诉訴]|(?:找|[转轉]|[联聯][系繫络絡]|叫)…(?:客服|[经經]理|主管)|^客服\\.?$'),
    },
    {
      intent: 'query_order',
      phrases: anyOf(
        `物流|到哪|[发發][货貨]了?[吗嗎没沒]|[没沒]有?(?:[发發][货貨]|收到|到)|到了[吗嗎没沒]`,
        `${ORDER}…(?:[状狀][态態]|[进進]度|在哪|情[况況]|怎[么麼][样樣])|查…${ORDER}`,
        '(?:什[么麼][时時]候|啥[时時]候|[几幾]天|多久|何[时時])…(?:到|[发發][货貨]|送)',
      ),
    },
    { intent: 'apply_refund', inferred: true, phrases: anyOf('不想?要了|[买買拍发發][错錯]') },
  ],
  followUp: anyOf('[进進][度展]|怎[么麼][样樣]了|有[结結]果|通[过過]了?[吗嗎没沒]|[审審]核'),
  callOff: anyOf('取消(?!了)|撤[销銷回]'),
  hedge: anyOf('如果|要是|假如|否[则則]|不然|可能|考[虑慮]'),
  part: anyOf('一半|部分|只退|其中|[一二两兩三四五六七八九十百千万萬][元块塊]'),
  yes: /^(?:是的?|[对對]的?|好[的啊吧]?|嗯+|可以|行|要|需要|[确確][认認定]|[没沒][错錯]|同意)(?:\.|$)/,
  no: /^(?:不[是对對用要行]?了?|否|算了吧?|先不用?了?)(?:\.|$)/,
};
