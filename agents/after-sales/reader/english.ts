// These phrases are matched against lower-case words with single spaces and no apostrophes. Punctuation is a lone
// "." and a word with a digit in it is "0". In a phrase, " … " stands for up to four words of the same clause.
import type { Phrasebook } from './reading.ts';

const anyOf = (...phrases: string[]): RegExp =>
  new RegExp(`\\b(?:${phrases.join('|').replaceAll(' … ', '(?: \\w+){0,4}? ')})\\b`, 'g');

const REFUND =
  '(?:refund(?:s|ed|ing)?|reimburs\\w+|rebat\\w+|compensations?|restitutions?|(?:money|payment|0) back|back (?:my|the) money)';
const RETURN = 'return(?:s|ed|ing)?';
const EITHER = `(?:${REFUND}|${RETURN})`;
const CANCEL = 'cancel\\w*';
const UNDO = `(?:${CANCEL}|withdraw\\w*|stop|undo|retract|call off|take back)`;
const EXCHANGE = '(?:exchang\\w+|replac\\w+|swap\\w*)';
const ORDER = '(?:orders?|purchases?|parcels?|packages?|shipments?)';
const GOODS = `(?:${ORDER}|products?|items?|goods|0)`;
const PERSON =
  '(?:humans?|agents?|persons?|people|operators?|representatives?|rep|executives?|assistant|advis[eo]r|' +
  'someone|somebody|anyone|expert|specialist|staff|manager|supervisor|support|team)';
const BROKEN =
  '(?:broken?|damaged?|defect\\w*|faulty|cracked|torn|leak\\w+|dented|shattered|scratched|malfunction\\w*)';
/** What goods do when they work. */
const FUNCTION =
  '(?:start|boot|power|turn|switch|open|clos|shut|lock|seal|zip|connect|pair|sync|heat|cool|boil|spin|rotat|play|light|' +
  'print|focus|inflat|drain|pump|spray|fold|function|hold(?:ing)? (?:a |its )?charg|stay(?:ing)? on)\\w{0,4}';
/** What they do when they fail. */
const SYMPTOM =
  '(?:(?:flicker|rattl|wobbl|overheat|crackl|buzz|squeak|creak|glitch|peel|fray|unravel|spark|drip|distort|warp|corrod)' +
  '(?:e|e?s|ed|ing|y)?|freezes|jam(?:s|med)|ripped|tore|snapped|split(?! (?:the )?pay)|chipped|smashed|crushed|melted|rust(?:y|ed|ing)|' +
  'mou?ldy|stained|faded|shr[au]nk|unresponsive|unusable)';
const AWFUL = '(?:bad|poor|terrible|awful|worst|pathetic|horrible)';
const NUMBER_WORD =
  'two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|fiver|tenner';
const NOT_AN_ORDER = '(?:account|subscriptions?|newsletter|membership|profile|contract|fees?|charges?|penalt\\w+)';
const PROGRESS = '(?:when|yet|still|waiting|arrive|reach(?:ed)?|deliver(?:ed)?|shipped|receive|how (?:long|much time))';
const NOT = '(?:not|dont|doesnt|didnt|havent|hasnt|isnt|wasnt|wont|never|no longer)';
const NOT_WANT = `${NOT}(?: really| actually| even)? (?:want|wanna|need|wish|asking|looking|interested|ask|request)`;
const LINK = '(?: (?:a|an|the|my|any|this|that|to|for|in|be|it(?! re\\w{4}\\b)|get|have|you|full|pending)){0,4}';
/** Where a verb is a command: at the start of a clause, or after "please" or the order's id. */
const COMMAND =
  '(?<=^|\\. |^(?:order )?0 |\\b(?:please|pls|plz|kindly|just|and|also|then|so|now|yes|ok|okay|hi|hello) )(?<!(?:you|they|i|we) (?:just|also|then|now) )';
const WISH =
  '(?:want|wanna|need|(?:d|id|would) (?:like|love|prefer|rather)|wish|demand|request(?:ing)?|(?:ask|asking|apply|applying) for|' +
  '(?:can|could|may) (?:i|we)|(?:can|could|would|will) (?:you|u)|(?:give|get|send|help) me|let me|ill (?:take|have)|' +
  `${COMMAND}(?:issue|process|start|initiate|make|arrange|give|send))(?: please| kindly| just| also| still)?`;
/** After these, "refund" was the subject of a statement: "refund for order 1 was late". */
const NO_STATEMENT =
  '(?!(?: (?:for|of|on|my|the|order|request|amount|0)){0,5} (?:is|was|has|had|went|came|took|looks?|seems?|not|\\w+nt|never|still|missing|pending|already|done|\\w{3,}ed(?<!damaged))\\b)';
const GIVE_BACK = `(?:(?:send|ship|pay) … back|cancel … ${GOODS})`;
const THANKS = '(?:thanks?(?: you| u)?|thankyou|thx|ty|cheers|appreciated?)';
const RECEIVED =
  `(?:(?:^|i |ive |have |just )(?:got|received) (?:an? |my |the |your )?${REFUND}|` +
  `${REFUND} (?:has |just )?(?:received|arrived|came(?: through)?))`;

export const english: Phrasebook = {
  rules: [
    {
      intent: null,
      phrases: anyOf(
        `${CANCEL} … ${NOT_AN_ORDER}|${NOT_AN_ORDER}(?: for| of)? ${CANCEL}|(?:invoice|bill) 0`,
        `(?:${NOT_WANT}|no need|${NOT}|no)${LINK} (?:${EXCHANGE}|${BROKEN}|(?:(?:talk|speak) (?:to|with) (?:an? )?)?${PERSON}(?! (?:is|has|was)))`,
        `(?:${NOT_WANT}|${NOT})${LINK} ${CANCEL}(?:${LINK} ${EITHER})?`,
        `(?:instead of|rather than)${LINK} (?:${EITHER}|${EXCHANGE})`,
        '(?:app|website|site|page|link|coupon|code|card|checkout|login) (?:is |has |was |keeps )?(?:(?:not|doesnt|isnt|wont) \\w+|expired|broken|\\w+ing)',
        `if i (?:place|order|buy)(?: \\w+| \\.){0,12}`,
        `${RETURN} (?:home|from|to (?:the )?(?:main|menu|work))|in return|exchange rates?|(?:delivery|courier) (?:agent|person)`,
      ),
    },
    {
      intent: 'cancel_refund',
      phrases: anyOf(
        `(?:${CANCEL}|withdraw\\w*|stop|drop|forget(?: about)?|call off|take back|undo|retract|never ?mind)${LINK} ${EITHER}`,
        `(?:${CANCEL}|withdraw\\w*)${LINK} request|withdraw (?:it|that)`,
        `(?:${NOT_WANT}|no need|do not|dont|(?:rather|decided) not|not(?= an? )|no(?= refund (?:please|needed|thanks)))${LINK} ${EITHER}`,
        `(?:ill|will|to|rather) keep (?:it|them|(?:the|my|this) \\w+|${ORDER})(?! (?:updated|posted|informed))`,
      ),
    },
    {
      intent: 'refund_policy',
      phrases: anyOf(
        `(?:${EITHER}|${EXCHANGE}|cancellation)(?: (?:and|or) \\w+)? (?:polic\\w+|guarantee|rules?|terms|window|period|conditions)`,
        `(?:polic\\w+|rules|terms|conditions) (?:on|for|of|about) ${EITHER}`,
        `(?:(?:what|which) (?:cases?|situations?|circumstances|conditions)|how (?:long|many days) do i have) … (?:\\w+ ){0,3}${EITHER}`,
        `how (?:long )?(?:do |does )?(?:an? )?${EITHER} (?:\\w+ )?(?:take|work)s?`,
        `do you (?:accept|offer|allow|take|do|give) ${EITHER}`,
      ),
    },
    {
      intent: 'refund_status',
      phrases: anyOf(
        `(?:status|progress|news|updates?|anything new|happen\\w+|going(?: on)?) (?:of|on|about|with|to|for)${LINK} ${EITHER}`,
        `(?:track\\w*|check\\w*(?: on)?|wheres|where is|hows|how is|what about)(?: my| the)? ${EITHER}`,
        `${EITHER}(?: request)? (?:status|progress|update)`,
        `(?:waiting (?:for|on)|${NOT} (?:yet )?(?:received?|got|gotten|seen|been)|still no)${LINK} ${REFUND}`,
        `(?:when (?:will|do|is|can)|did i|have i|has it|was i) … ${REFUND}`,
        `(?:is|has|was|did) (?:my|the) ${EITHER}`,
        `${REFUND} (?:is |has |was )?(?:still |${NOT} )(?:yet |been )?(?:received|arrived|credited|pending|come|processed|paid)`,
        `(?:asked|applied|requested)${LINK} ${EITHER}`,
        `(?:(?:has|have|was|were|is)(?: (?:my|the|this|order|it|i|0)){1,4}|(?<!(?:can|could|would|will) )you|they|already|been|was|were|got)(?: not| ever)? (?:refunded|reimbursed)`,
        `(?:did|didnt) (?:you|they) (?:not |ever |already )?(?:refund|reimburse)`,
      ),
    },
    { intent: null, phrases: anyOf(RECEIVED, `${THANKS}(?: so much| a lot| very much)? for … ${EITHER}`) },
    {
      intent: 'apply_refund',
      inferred: true,
      phrases: anyOf('refundable|returnable', `(?:eligible|qualify) for${LINK} ${EITHER}`),
    },
    {
      intent: 'apply_refund',
      phrases: anyOf(
        `${WISH}${LINK}(?: (?:order )?0| order)? (?:${EITHER}|${GIVE_BACK})`,
        `${COMMAND}(?:(?:an? )?(?:full )?(?:refund|reimburse|return|(?:money|0) back)\\b${NO_STATEMENT}|${GIVE_BACK})`,
        `${EITHER} (?:it |me |order 0 )?please`,
      ),
    },
    {
      // Any other talk of a refund may be a request, or only a mention.
      intent: 'apply_refund',
      inferred: true,
      phrases: anyOf(
        REFUND,
        RETURN,
        `(?:send|sending|ship|pay) … back`,
        `${CANCEL} … ${GOODS}`,
        `${ORDER} … ${CANCEL}(?<!ed)`,
      ),
    },
    { intent: 'exchange', phrases: anyOf(EXCHANGE, `(?:send|want|like|get) (?:me )?(?:a new|another) one`) },
    {
      intent: 'report_defect',
      phrases: anyOf(
        BROKEN,
        `(?:${NOT}|stopped) (?:work|working|turn on|turning on|charge|charging)`,
        'repair\\w*|dead on arrival|(?:bad|poor) quality',
        `(?<!\\b(?:i|we|you)(?: am| do| can)? )(?:${NOT}|cant|cannot|stop(?:s|ped)|fail(?:s|ed) to|refuses to)(?: even| properly)? ${FUNCTION}`,
        `${SYMPTOM}|(?:came|comes?|coming|fell|fall(?:s|en|ing)?|cuts?|cutting|w(?:ore|orn)) (?:off|apart|loose|undone|out(?= \\.|$| after| of the))`,
        '(?:no|(?:strange|weird|odd|loud|funny|burning|\\w+ing)(?= noise| sound| smell)) (?:sound|noise|smell|audio|picture|image|display|power|signal|suction|heat)',
        '(?:holes?|cracks?|scratch(?:es)?|stains?|dents?|tears?|rips?|lines|mou?ld) (?:in|on|across)|dead (?:pixels?|battery)',
        '(?:is|are|went|goes|gone|stays|arrived|came) (?:\\w+ )?(?:dead|blank|loose|silent|bent|crooked|blurry|rotten|stale|expired)',
        '(?:shuts?|turns?|switch(?:es)?|powers?) (?:itself )?(?:off|down) (?:by itself|on its own|randomly|after)|battery … (?:dies|died|drains?)',
        '(?:parts?|pieces?|screws?) (?:is |are |was |were )?missing|missing (?:an? |some )?(?:parts?|pieces?|screws?)',
      ),
    },
    {
      intent: 'transfer_human',
      phrases: anyOf(
        `(?:talk\\w*|speak\\w*|chat\\w*|contact\\w*|connect\\w*|transfer\\w*|reach|call|put me|in touch) … ${PERSON}`,
        `(?:want|need|get me|give me) (?:an? |the |your )?(?:human|agent|person|operator|representative|manager|supervisor)`,
        `(?:live|real|actual|human) (?:${PERSON}|chat|being)|^(?:an? )?${PERSON}(?: \\.)?(?: please)?(?= \\.$|$)|human`,
        '(?:customer|consumer) (?:service|support|care|assistance)|call cent(?:er|re)|help ?(?:line|desk)|toll free',
        '(?:contact|(?:your|ur)(?: phone| ph)?) (?:number|no|details)|(?:call|contact|reach|(?:talk|speak) (?:to|with)) (?:you|u)|call me',
        'get in touch|complain(?:ts?)?|escalate|(?:anyone|anybody|someone|somebody) (?:there|available)',
        `${AWFUL} service|service (?:is|was) (?:\\w+ )?${AWFUL}|(?:you are|youre) (?:useless|not help\\w+)`,
      ),
    },
    {
      intent: 'query_order',
      phrases: anyOf(
        `(?:status|progress|eta|arrival|updates?|news|details|happen\\w+|going on) (?:of|on|about|for|to|with) … ${GOODS}`,
        `${ORDER} … (?:status|progress|eta|details|updates?)|(?:delivery|shipping|the) status(?! of)|^status`,
        `(?:wheres?|were(?= i?s my )(?: s)?|locat\\w+|trace) (?:is |are )?(?:my |the |this )?(?:\\w+ )?${GOODS}|where (?:is it|it is)|track(?:ing)?`,
        `(?:check\\w*|look up|show|see|(?:what|tell me) about|what is) (?:on |me )?(?:my |the )?(?:(?:last|latest|previous|current|recent) )?${ORDER}`,
        `(?:when|how soon|how long|how many days) … (?:\\w+ ){0,2}(?:arrive|arriving|come|coming|receive|be (?:delivered|shipped|here)|(?:get|expect) (?:my|the))`,
        `(?:when|how soon|how long|how much (?:more )?(?:time|longer)) … (?:\\w+ ){0,2}(?:my ${GOODS}|order 0)`,
        `(?:receive|waiting (?:for|on)|wait for|expect\\w*|didnt get) (?:my ${GOODS}|order 0)|my ${ORDER} … (?:when|how long|where)`,
        `${NOT} (?:yet |been |get |getting )?(?:arrived?|delivered|shipped|dispatched|reached|come)`,
        `${NOT} (?:yet )?(?:received?|got|get) (?:my |the |any |this )?(?:${GOODS}|delivery|it|yet)|${GOODS} … not received`,
        `(?:has|is|was|did) (?:it|(?:my |the )?${ORDER}(?: 0)?) (?:been |already )?(?:ship|shipped|arrived?|delivered|dispatched|sent|cancel+ed|on (?:its|the) way)`,
        `delay\\w*|(?:${ORDER}|delivery) … (?:late|taking (?:so|too) long)`,
      ),
    },
    {
      intent: 'apply_refund',
      inferred: true,
      phrases: anyOf(
        `(?:${NOT_WANT}|(?:cant|cannot|no longer) (?:afford|pay for)) (?:this |that |the |my )?(?:\\w+ )?${GOODS}`,
        `order\\w* … by (?:mistake|accident)|wrong (?:${GOODS}|size|colou?r)`,
      ),
    },
    {
      intent: 'query_order',
      lastResort: true,
      phrases: anyOf(
        `(?:my ${GOODS}|order 0|ordered|(?:placed|booked|made) (?:an? |the |my )?order)(?: \\w+| \\.){0,14} ${PROGRESS}`,
        `${PROGRESS}(?: \\w+){0,6} (?:my ${ORDER}|order 0)|^(?:about )?my ${ORDER}(?: \\.)?$`,
        `(?:${GOODS}|delivery) … (?:${NOT}(?: yet| been)? (?:received?|deliver|dispatch)|pending|stuck|on hold)`,
        `${NOT} (?:yet )?received?|dispatch(?:ed)?|out for delivery|in transit|courier|awb`,
        'deliver\\w* (?:when|date|(?:on|in) time)',
        `(?:can|will) i (?:\\w+ )?get my ${ORDER}|my (?:last|previous|recent) ${ORDER}|not yet deliver\\w*`,
      ),
    },
    {
      intent: 'report_defect',
      lastResort: true,
      phrases: anyOf(
        'keeps (?!saying|telling|asking)\\w+ing',
        '(?:something|is) wrong with',
        'smells|gets (?:\\w+ )?hot',
      ),
    },
    {
      intent: 'transfer_human',
      lastResort: true,
      phrases: anyOf(
        '(?:want|wanna|need|like|can i|can we|how) (?:to )?(?:talk|speak|chat|call|contact|connect)',
        '^(?:please )?(?:talk|chat|call|contact|connect)|call ?back|(?:a|phone) call|agents?|executives?|representatives?',
        `(?:no one|nobody|${NOT}) (?:is )?(?:answer|respond|reply|pick)\\w*|no (?:response|reply)`,
        '(?:your|company|support|contact) (?:e?mail|whatsapp|mobile|phone)|urgent\\w*|emergency|fraud|scam',
        'useless|wast(?:e of|ing) (?:my )?time',
      ),
    },
  ],
  followUp: anyOf(
    'any (?:updates?|news|progress)',
    '(?:been|it|that|request) (?:approved|processed|paid)',
    'hows? (?:is )?(?:it|that) going',
    'where (?:do|should|shall|can) i (?:send|post|mail)|(?:sent|posted|mailed|shipped) (?:it|them|the \\w+) back',
  ),
  callOff: anyOf(`${CANCEL}(?<!ed)`, 'changed my mind'),
  hedge: anyOf(
    'if(?! (?:possible|you (?:can|could|would)))|unless|whether|maybe|might|perhaps|thinking|considering|wondering|should i',
    `(?:how|why|what|when|possible to|able to|did|have you) … ${UNDO}|(?:how|why|do i|must i) … ${EITHER}`,
    `(?:${NOT} (?:think|say|said|sure)|you (?:said|told|promised)) … ${EITHER}`,
    `${EITHER} (?:receipt|label|confirmation|form|address|e?mail|number|details|info\\w*)`,
    // A refund goes back the way that it was paid.
    '(?:store|shop) credit|(?:as|in|to|onto|with) (?:an? |my )?(?:voucher|gift card|coupon|credit(?! card)|points|cash)|(?:another|different|other|new) (?:card|account|bank)',
    // What the refund is "of" may be another order, in words that name none.
    `${EITHER}(?<=(?:${UNDO}|drop|forget(?: about)?|${NOT_WANT}|no need|dont|do not)${LINK} ${EITHER})(?: request)? (?:of|for|on|from) (?!(?:(?:my|the|this|that) )?(?:(?:order (?:number |no (?:\\. )?|id )?)?0|(?:order|one)(?= \\.|$| please))|it\\b|me\\b|now\\b)\\w+`,
    'kidding|joking|jk|(?:when|once|as soon as) (?:it|they) (?:arrives?|comes?|gets? here)',
    `(?:you|they) (?:dont|do not|wont)|(?:order|number) one`,
    `(?:can|could|may) i (?:still )?${UNDO}${LINK} (?:${EITHER}|request|it)`,
    `0 (?:is|was) (?:fine|ok|okay|good|great)|keep (?:order )?0|not (?:for )?(?:order )?0|(?:refund|return) … (?:later|tomorrow)`,
    `(?:how|why|about|regarding|related to|information)(?: can| do| does)?(?: i| you)?${LINK} ${EITHER}`,
  ),
  signs: {
    part: anyOf(
      'half|third|quarter|partial\\w*|partly|part of|some of|one of|percent|(?:only|just) (?:the|one|for)|cents|pence',
      `(?:${NUMBER_WORD}|(?<=(?:refund|me) )one)(?! (?:\\w+ )?(?:times|days?|weeks?|months?|years?|hours?)\\b)`,
      'fees?|postage|freight|tax(?:es)?|vat|surcharge|deposit|difference|overcharg\\w+|except|apart from|excluding',
      'minus|deduct\\w*|other than|(?:without|less|but not|not including)(?: for)?(?: the| my)? (?:shipping|delivery|discount|tip)',
      '(?:shipping|delivery|handling|extra|double|duplicate) (?:costs?|charges?|price|payment)|charged (?:me )?twice|keep(?:ing)? the|[a-z]+ only(?= \\.|$)',
      `${EITHER}(?: me)?(?: for| of| on)?(?: the| my)? (?:shipping|delivery|discount|coupon|tip)`,
      // A sum in the words of any language: "refund dez reais of order 1".
      `(?:refund|reimburse)(?: me)? (?!(?:me|it|this|that|the|my|an?|for|of|on|from|in|to|all|everything|please|request|now|back|0|${ORDER})\\b)\\w+(?: \\w+){0,2} (?:from|of|for|on) (?:my |the )?(?:order|0)`,
      // Something in the order, and not the order: "refund the cable from order 1".
      `${EITHER}(?: me)?(?: for| of| on)? (?:the|my|an?|one|two|three|0) ` +
        `(?!${ORDER}|(?:money|full|whole|entire|total|payment|amount|rest|items|goods|please|for|of|from)\\b)\\w+(?: \\w+){0,2} ` +
        '(?:\\. |(?:from|of|for|in|on) )(?:my |the )?(?:order|0)',
    ),
    arithmetic: anyOf(
      '(?:but|except|excluding|apart from|less|minus|plus|deduct\\w*|keep|not|than|least|half of)(?: for| the| my)* 0(?! (?:days?|weeks?|months?))|0 (?:each|apiece|per|less|more|twice)',
    ),
    otherOrder: anyOf(`(?:the|my) other(?: (?:ones?|${ORDER})|(?= \\.|$))|(?:another|different) ${ORDER}`),
    retraction: anyOf(
      'never ?mind|nvm|forget (?:about )?(?:it|that)|scratch that|undo|oops|my (?:mistake|bad)|i meant?|wrong (?:one|number)',
      '^(?:(?:no|oh|sorry|actually|please|\\.) ){0,4}(?:wait|hold on|hang on|stop|dont|no)(?= \\.|$)|no wait|wait no',
    ),
    thanks: anyOf(THANKS),
    farewell: anyOf(
      '(?:good ?)?bye|see (?:you|ya)|good ?night|take care|have a \\w+ (?:day|one|evening|weekend)|thats all',
    ),
    approval: anyOf(
      'ok|okay|great|perfect|cool|good|nice|fine|awesome|excellent|lovely|alright|got it|understood',
      RECEIVED,
    ),
  },
  filler: anyOf(
    'y|yes+|yeah?|yep|yup|sure|of course|absolutely|definitely|correct|right|confirm(?:ed)?|go ahead|proceed|do|please|pls|sounds|exactly',
    '(?:only|just|make it)(?= 0)|(?<=0 )(?:only|instead|back)|want|need|would|like|id|an?(?! lot)',
    'i|am|im|it|its|that|thats|this|the|my|is|one|order|for|of|on|and|now|then|all|full|amount',
    'a lot|(?:so|very) much|much|many|again|(?:your |the )?help(?:ing)?|everything',
  ),
  yes: /^(?:y|yes+|yeah?|yep|yup|sure|of course|absolutely|definitely|ok|okay|correct|right|confirm(?:ed)?|go ahead|do it|please do|thats (?:right|it|correct|the one))\b/,
  no: /^(?:n|no|nope|nah|not (?:now|that|this|really)|dont|do not|never ?mind|forget it)\b(?! (?:idea|clue|problem|know|remember|have|understand))/,
};
