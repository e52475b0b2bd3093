/** Every sentence that a customer can read, by the name under which the option `replies` replaces it. */
export const english = {
  askWish: 'I can check on an order, or help with a refund, an exchange or a faulty item. What would you like to do?',
  askOrder: 'What is the order number?',
  askWhichOrder: 'Which order do you mean: {{choices}}?',
  suggestOrder: 'Do you mean order {{order}}?',
  orderNotFound: "I can't find order {{order}} on your account.",
  askAmount:
    "I can't refund that amount. Order {{order}} was paid in {{currency}}, and up to {{sum}} can be refunded. How much would you like back?",
  askRemedy: "I'm sorry about that. For order {{order}}, would you like a refund or an exchange?",
  confirmRefund:
    'Shall I request a refund of {{sum}} for order {{order}}? Please answer yes or no, or name a smaller amount.',
  confirmFurtherRefund:
    'Shall I request a further refund of {{sum}} for order {{order}}? Please answer yes or no, or name a smaller amount.',
  oneOrderAtATime: 'I take one order at a time, so please ask again for any other.',
  confirmExchange: 'Shall I request an exchange for order {{order}}?',
  confirmRepair: 'Shall I request a repair for order {{order}}?',
  confirmWithdrawal: 'Shall I withdraw your refund request for order {{order}}?',
  tooLong: 'That message is too long for me to read. Please send it again in at most {{limit}} characters.',
  dropped: "All right, I won't do that.",
  thanks: "You're welcome.",
  farewell: 'Goodbye, and take care.',
  approval: 'I am here if you need anything else.',

  orderPending: 'Order {{order}} has not been shipped yet.',
  orderShipped: 'Order {{order}} has been shipped and is on its way.',
  orderDelivered: 'Order {{order}} was delivered.',
  orderDeliveredOn: 'Order {{order}} was delivered on {{date}}.',
  orderCancelled: 'Order {{order}} was cancelled.',
  refundsSoFar: 'Refunds on it come to {{sum}}.',
  policy:
    'An order can be refunded before it ships, or within {{days}} days of delivery. A faulty item can be refunded or exchanged within those {{days}} days, and sent for repair after them.',
  passage: 'Our policy says: “{{passage}}”',
  noPassage: "I can't find the answer to that in our policies.",

  capped: 'The most that can be refunded is {{sum}}.',
  refundRequested:
    'I have requested a refund of {{sum}} for order {{order}}. Our staff must approve it first, and I will post the result here.',
  smallRefundRequested: 'I have requested a refund of {{sum}} for order {{order}}, and I will post the result here.',
  noRefund: 'I have no refund request from you.',
  noRefundOfOrder: 'I have no refund request from you for order {{order}}.',
  tooLateToWithdraw: 'It is too late to withdraw the refund request for order {{order}}.',
  refundAwaitsReturn:
    'Please send the goods of order {{order}} back to us. Your refund goes ahead once they have arrived.',
  returnAddress: 'The address is: {{address}}',
  openSum: 'That request is for {{sum}}.',
  nameOtherSum: 'If you would like another amount, tell me how much.',
  withdrawFirst: 'I can withdraw it, and then ask for the new amount.',
  refundOpen:
    'Your refund request for order {{order}} is open, and nothing has been paid yet. It is paid once our staff have approved it.',
  refundPaying: 'Your refund for order {{order}} was approved, and we are waiting for the payment to be confirmed.',
  refundPaid: 'We have refunded {{sum}} for order {{order}}.',
  refundPending:
    'Your refund of {{sum}} for order {{order}} was approved and passed to the payment provider, which has not yet confirmed it.',
  refundFailed:
    'The refund for order {{order}} failed at the payment provider, so it was not paid. You can ask for it again.',
  refundPartlyPaid:
    'Only {{sum}} of your refund for order {{order}} was paid, because the rest failed at the payment provider. You can ask for the rest again.',
  refundRejected: 'Our staff rejected the refund request for order {{order}}, so nothing was paid.',
  rejectionReason: 'Their reason: “{{comment}}”',
  refundRefused: "I can't refund order {{order}}, because {{reason}}.",
  staffCanHelp: 'If that is not right, or you are still owed money, ask me for a person.',
  refundHandedOff: 'The refund for order {{order}} has not been paid. I have passed it to our staff to follow up.',
  refundWithdrawn: 'The refund request for order {{order}} is withdrawn, and nothing was paid.',
  refundCancelled: 'The refund request for order {{order}} was cancelled, and nothing was paid.',
  refundNotProcessed:
    'The refund request for order {{order}} could not be processed, and nothing was paid. You can ask again.',

  cannotExchange: "I can't exchange order {{order}}, because {{reason}}.",
  withdrawBeforeExchange:
    'Order {{order}} has an open refund request. To exchange it instead, ask me to withdraw the refund first.',
  repairTicket: 'Your repair ticket for order {{order}} is {{ticket}}. Our staff will follow it up.',
  exchangeTicket: 'Your exchange ticket for order {{order}} is {{ticket}}. Our staff will follow it up.',

  shopDown: "I can't reach our order system just now, so I could not do that. Please try again in a few minutes.",
  handedOff: 'I have passed this conversation to our staff, who will reply here.',
  unfinished: 'Sorry, I could not finish your request. Please ask me how it stands, or ask for a person.',

  // What stands for {{reason}}, by obstacle.
  NOT_FOUND: 'it is not on your account',
  NOT_PAID: 'no payment has been taken for it',
  FULLY_REFUNDED: 'it has already been refunded in full',
  CANCELLED: 'it was cancelled',
  IN_TRANSIT: 'it is on its way to you. Please ask again once it has arrived',
  NOT_DELIVERED: 'it has not been delivered yet',
  TOO_LATE: 'it was delivered more than {{days}} days ago',
  UNDATED: 'I have no record of when it was delivered',
  NOT_RETURNED: 'we have no record that the goods came back',
  TOO_MUCH: 'the amount is more than what is left to refund',
  WRONG_CURRENCY: 'it was paid in another currency',
  SHOP_REFUSED: 'the payment system declined it. I have passed it to our staff',

  // What a customer may answer to a confirmation, with commas between.
  yes: 'yes',
  no: 'no',
};

export type Sentences = typeof english;
