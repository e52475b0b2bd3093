// What customers of any shop write, by intent. A model wrote these, from no set of messages that the reader is measured on.
import type { Examples } from '../reading.ts';

const lines = (text: string): string[] => text.trim().split(/\s*[|\n]\s*/);

export const englishExamples: Examples = {
  query_order: lines(`
    where is my order | order status | track my order | tracking number please | where is my parcel
    when will it arrive | when will I get my order | when will my product be delivered | has it shipped yet
    has my order been dispatched | why has it not been sent out | my package has not arrived | I did not receive my order
    order not delivered yet | still waiting for my stuff | it has been ten days and nothing has come
    I ordered last week and have heard nothing | I placed an order on Monday, when can I expect it | delivery is late
    why is my order delayed | what is taking so long | how many more days do I have to wait | expected delivery date
    is it coming today | will it be here by Friday | it was due yesterday | any update on my shipment | is it on its way
    the tracking has not moved in days | the tracking link does not work | which courier has my package
    it says delivered but I have nothing | the driver never turned up | I missed the delivery, when will they come again
    my order is still showing as processing | did my order go through | is my order confirmed | I paid but got no confirmation
    check my order | show my order details | I want to know about my order | my recent orders | what happened to my purchase
    my order is stuck | please deliver my order soon | can you speed up my shipment | I have not got my item
    nothing in the mail so far | is my parcel lost | eta | not here yet | shipping update | where are the shoes I bought
    I bought a sofa three weeks ago and it has not come | what is the current location of my package
    not received yet | I still do not have it | why so late | when are you sending it | when is it getting here | my order
    delivery status | shipment status | how do I track it | I want to track my package | my order is pending | where is it
    when will my order be shipped | how long until my order reaches me | what is the delivery time for my order | no delivery so far
    I ordered a phone case and it has not been delivered | when is my coffee arriving | I have not received the cream I ordered
    I made a purchase a few days ago and there is no update | I have already paid, when do I get it | I am waiting for my delivery
    what is going on with order 48213 | my order number is 77310 | status of my booking | it should have been here by now`),
  apply_refund: lines(`
    I want a refund | refund please | give me my money back | please refund my order | I need my payment returned
    how do I get a refund | can I be reimbursed | put the money back on my card | I would like to claim compensation
    refund the amount to my account | I want part of the price back | I want to return this | return my order
    how can I return the product | I want to send it back | please take it back | arrange a pickup for my return
    I need a return label | start a return | it does not fit, I am returning it | I do not like it and want to give it back
    I am not satisfied with the product and want my money | I received the wrong item and want to return it
    you sent me a different product from the one I ordered | this is not what I ordered | I was charged twice, pay one back
    cancel my order | please cancel the order | how do I cancel my purchase | order cancellation | I want to cancel
    can I still cancel it | I ordered by mistake | I placed the same order twice, remove one | I do not want this order any more
    I no longer need it | I changed my mind about buying this | do not ship my order | stop my order | call off the purchase
    delete my order | it is taking too long so cancel it | I found it cheaper elsewhere, please cancel
    I chose the wrong product and need to cancel | I cannot afford this order after all | I cannot find the cancel button
    return | cancel | money back | undo my order | reverse the charge | I want to return the jacket I bought
    please cancel the headphones I ordered | I need a refund for the tea | I got the wrong size and need to send it back
    the item is damaged and I want to return it | cancel order 48213 | I want a refund of 40 dollars | return and refund
    it still has not come, so I want my money back | if you cannot deliver it, refund me | I am tired of waiting, cancel the order
    it is faulty, please take it back and repay me | can I return what I bought | is it possible to get a refund for this
    what do I have to do to send this back | I need help with a return | refund request | I want my payment back for the cancelled order
    please cancel one item from my order | I want to cancel this and order something else | the product did not suit me, can I return it
    I got a different item and want it taken back | money was taken but there is no order, please send it back
    refund | need refund | want to return | how to return | how to cancel | cancel it please | kindly cancel | return request
    I want my cash back | pay me back | repay what I paid | credit the amount back to me | you owe me money | I demand my money
    how can I get my money back | what are the steps to get reimbursed | who do I ask for a refund | I am entitled to a refund
    I would rather have my money than wait | I paid for something I never got, pay me back | an item was left out, refund that one
    I was overcharged and want the difference | you billed me for two and I bought one | refund the delivery fee
    the lamp is not as described, I want to give it back | it looks nothing like the photo, take it back | the wrong thing was delivered
    I ordered blue and got red, I am sending it back | these boots are too tight, I need to return them | it was a gift and I do not want it
    the food is past its date, I want a refund | this is a fake, I want to return it | it is useless to me, I want to return it
    I have not opened it and would like to return it | please collect the parcel from my home, I am returning it
    where do I send my return | the site will not let me start a return | I am unable to cancel my order | help me cancel
    I clicked buy by accident | my child ordered this without asking | I ordered the wrong one | I ordered too many, take one off
    I will be away, so do not send it | please do not deliver it, I do not want it | I forgot my coupon, cancel so that I can order again
    I gave the wrong address, cancel the order | void this order | withdraw my order | I want to back out of this purchase`),
  refund_status: lines(`
    where is my refund | refund status | has my refund been processed | I am still waiting for my refund
    when will the refund reach my account | the refund has not shown up on my card | was my refund request approved
    any news on the refund I asked for | I sent it back last week and have not been paid | did you receive my return
    you promised a refund and nothing came | track my reimbursement`),
  cancel_refund: lines(`
    withdraw my refund request | I do not want the refund any more | I have decided to keep it | forget about the refund
    I will keep the item after all | it works now, no need to refund | I am not sending it back after all`),
  refund_policy: lines(`
    what is your return policy | what are the rules for refunds | how many days do customers have to return things
    do you accept returns | are sale items returnable | who pays for return postage | is there a restocking fee
    do you have a money-back guarantee | in which cases do you give refunds | is there a cancellation fee
    what are the charges for early termination | is there a trial period | I want to see the cancellation penalty`),
  shop_policy: lines(`
    how much is shipping | do you offer free delivery | what delivery options are there | do you ship abroad
    do you deliver to my area | is delivery available in my city | can you deliver to this postcode | which countries do you ship to
    how long does standard shipping usually take | if I order today, how soon could it come | do you have express delivery
    do you deliver on weekends | can I collect from a store | what are the delivery charges | how long is the warranty
    does it come with a guarantee | what does the warranty cover | warranty terms`),
  report_defect: lines(`
    it arrived broken | the product is damaged | it stopped working | the screen flickers | there is no sound from the left side
    the zip came off | it will not turn on | the battery dies within an hour | it makes a rattling noise | the bottle was leaking
    the seam has split | the sole is coming away | there is a hole in the fabric | a part is missing from the box
    the buttons do not respond | it keeps shutting down | it gets very hot and smells burnt | the paint is peeling
    one leg is wobbly | the seal was open when it came | the food I got was mouldy | it came with a big stain
    the colour ran in the first wash | it will not connect any more | the handle snapped | the one I received is poor quality`),
  exchange: lines(`
    I want an exchange | can I swap it for a larger size | please send a replacement | send me a new one instead
    I would like the same thing in another colour instead | it is too small, can I have the next size up | change it for a working one`),
  transfer_human: lines(`
    I want to talk to a person | connect me to an agent | is there a human there | let me speak to your manager
    customer service phone number | how can I contact support | please call me | can someone from your team get in touch
    live chat | I do not want to talk to a bot | you are not understanding me, get someone else | I want to make a complaint
    nobody answers my emails | put me through to an operator | I need to speak with a representative | escalate this`),
  unknown: lines(`
    hi | hello there | good morning | how are you | who are you | are you a robot | what can you do | help | I have a question
    thanks a lot | ok | yes | no | maybe later | not now | bye | nothing | never mind | sorry | what | hmm | test | asdf | 12345
    main menu | start again | go back | tell me more | I do not understand | do you speak Spanish | my name is Sam
    what is the weather like | tell me a joke | I love your shop | great product, very happy | it arrived today, thank you
    I want to leave a review | where can I give feedback | do not cancel anything | I already got my money, thanks
    I want to buy something | how do I place an order | I would like to order two of these | can I order by phone
    add it to my cart | I cannot check out | I am unable to place an order | buy now | can I pre-order | I want to order again
    do you take bulk orders | is there a minimum order | show me your products | what do you sell | what is new | best sellers
    how much does it cost | price list | that is too expensive | do you have anything cheaper | why did the price go up
    is this in stock | when will it be back in stock | notify me when it is available | I cannot find the product I am looking for
    do you have it in blue | what sizes are there | size chart | what are the dimensions | what is it made of | product details
    which one do you recommend | what is the difference between these two | suggest something for a beginner | I need a gift for my mother
    is this brand genuine | are your products original | where is it made | how do I use it | how do I clean it | assembly instructions
    can it be customised | is it compatible with my phone | can I get a sample | what are the ingredients | what is the shelf life
    is it safe for children | does it have side effects | is it vegan | how often should I take it | what is good for dry skin
    I need advice on my health | something for back pain | I want to get fit | will this work for me | how soon will I see results
    running shoes | coffee beans | a laptop for students | face cream | dog food | a king size bed | vitamins | winter jacket
    any offers today | do you have a discount code | my coupon is not working | when is the next sale | is there a student discount
    how do I use my reward points | is there any cashback offer | what is my wallet balance | refer a friend | gift cards | I did not get my bonus
    which payment methods do you accept | can I pay cash on delivery | can I pay in instalments | my card was declined
    the payment failed | I have a problem paying | how do I add a card | update my bank details | is it safe to pay here
    I need an invoice | download my receipt | where can I see my bill | is tax included
    create an account | I cannot sign up | I cannot log in | I forgot my password | I did not get the verification code
    change my email | update my phone number | edit my profile | verify my identity | switch to another account
    delete my account | cancel my membership | close my profile | upgrade my plan | unsubscribe from the newsletter | stop sending me messages
    change my delivery address | add a new shipping address | my address is wrong | I have moved house
    the website is not loading | the app keeps crashing | the page shows an error | how do I update the app
    where is your store | is there a branch near me | what are your opening hours | are you open on holidays | are you taking orders at the moment
    are you hiring | I want to become a reseller | business partnership | tell me about your company | privacy policy
    can I get a discount on my next order | when will the new model be released | I would like to get some shampoo
    I want to know more about this product | which product is right for me | I need more information | other options
    how do I cash out my balance | remove my personal data | not interested | I do not know | I am 30 years old
    want to buy | how to order | need invoice | how to pay | help me make a purchase | I want my account closed
    how can I get my account back | how do I cancel the newsletter | I am unable to make a payment | I want to pay what I owe
    I want to add an item to my order | I gave the wrong email | I typed my address wrong, please correct it`),
};
