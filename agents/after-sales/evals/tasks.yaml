# What the after-sales agent must get done. These cases are model-labelled.
# The reads are real, and see the demo shop's orders, which docs/after-sales.md lists.
defaults:
  agent: after-sales
  userId: demo
  tools:
    get_order: real
    list_orders: real
    get_refund: real
    open_ticket: { result: { id: T-1 } }

cases:
  - id: status-of-shipped-order
    tags: en
    message: Where is my order 10088?
    expect:
      path: [understand, find_order, tell_order_status, reply]
      calls: [{ tool: get_order, args: { orderId: '10088' } }]
      output: { outcome: answered }
      says: on its way

  - id: status-of-pending-order-zh
    tags: zh
    message: 订单 10087 发货了吗？
    expect:
      path: [understand, find_order, tell_order_status, reply]
      calls: [{ tool: get_order, args: { orderId: '10087' } }]
      says: 尚未发货

  - id: status-asks-which-order
    tags: en
    turns:
      - message: Where is my order?
        expect: { calls: [list_orders], output: { outcome: clarifying }, says: Which order }
      - message: '10088'
        expect: { calls: [{ tool: get_order, args: { orderId: '10088' } }], says: on its way }

  - id: policy
    tags: en
    message: What is your refund policy?
    expect: { path: [understand, tell_policy, reply], calls: [], started: [], says: within 30 days }

  - id: policy-zh
    tags: zh
    message: 你们的退货政策是什么？
    expect: { path: [understand, tell_policy, reply], calls: [], started: [], says: 30 天内 }

  - id: refund-in-full-approved
    tags: en
    tools:
      issue_refund: { result: { id: R-1, status: succeeded, amount: 24900, currency: USD } }
    turns:
      - message: I want a refund for order 10086.
        expect:
          path: [understand, find_order, request_refund, reply]
          output: { outcome: refund_requested }
          approvals: [{ tool: issue_refund, args: { orderId: '10086', amount: 24900, currency: USD } }]
          effects: []
      - approve: issue_refund
        expect:
          effects: [{ tool: issue_refund, args: { orderId: '10086', amount: 24900 } }]
          started:
            [
              { agent: refund, path: [assess, pay, tell_customer], output: { outcome: refunded } },
              { agent: refund-watch },
            ]
          says: We have refunded $249.00

  - id: refund-in-part
    tags: en
    message: Please refund $20 of order 10086. The box was missing a cable.
    expect:
      started:
        [{ agent: refund, input: { orderId: '10086', amount: 2000 }, waitingFor: [approval] }, { agent: refund-watch }]
      approvals: [{ tool: issue_refund, args: { amount: 2000, currency: USD } }]
      says: $20.00

  - id: refund-approved-zh
    tags: zh
    tools:
      issue_refund: { result: { id: R-1, status: succeeded, amount: 39900, currency: CNY } }
    turns:
      - message: 订单 10091 我要退款
        expect:
          path: [understand, find_order, request_refund, reply]
          approvals: [{ tool: issue_refund, args: { orderId: '10091', amount: 39900, currency: CNY } }]
      - approve: issue_refund
        expect: { effects: [issue_refund], says: [已退款, '399.00'] }

  - id: refund-in-part-zh
    tags: zh
    message: 订单 10091 请退款 50 元
    expect:
      approvals: [{ tool: issue_refund, args: { orderId: '10091', amount: 5000, currency: CNY } }]

  - id: refund-lowered-by-approver
    tags: en
    tools:
      issue_refund: { result: { id: R-1, status: succeeded, amount: 10000, currency: USD } }
    turns:
      - message: I want a refund for order 10086.
      - approve: { tool: issue_refund, args: { amount: 10000 } }
        expect:
          effects: [{ tool: issue_refund, args: { amount: 10000 } }]
          says: We have refunded $100.00

  - id: refund-rejected-zh
    tags: zh
    turns:
      - message: 订单 10091 我要退款
      - reject: { tool: issue_refund, comment: 商品已使用 }
        expect:
          effects: []
          started: [{ agent: refund, output: { outcome: rejected } }, { agent: refund-watch }]
          says: 未通过审核

  - id: refund-declined-by-shop
    tags: en
    tools:
      issue_refund: { error: CARD_CLOSED }
    turns:
      - message: I want a refund for order 10086.
      - approve: issue_refund
        expect:
          started: [{ agent: refund, output: { outcome: refused, obstacle: SHOP_REFUSED } }, { agent: refund-watch }]
          says: declined it

  - id: refund-after-a-blip
    tags: en
    tools:
      issue_refund:
        - { once: true, error: { code: SHOP_UNAVAILABLE, transient: true } }
        - result: { id: R-1, status: pending, amount: 4550, currency: USD }
    turns:
      - message: I want a refund for order 10087.
      - approve: issue_refund
        expect:
          effects: [{ tool: issue_refund, args: { amount: 4550 } }]
          started: [{ agent: refund, output: { outcome: refund_pending } }, { agent: refund-watch }]
          says: not yet confirmed

  - id: refund-too-late
    tags: en
    message: I want a refund for order 10089.
    expect: { output: { outcome: refund_refused }, started: [], says: more than 30 days ago }

  - id: refund-in-transit-zh
    tags: zh
    message: 订单 10088 我要退款
    expect: { output: { outcome: refund_refused }, started: [], says: 运送途中 }

  - id: refund-of-item-by-name
    tags: en
    turns:
      - message: I want a refund for the wireless headphones.
        expect: { calls: [list_orders], started: [], says: Do you mean order 10086 }
      - message: 'yes'
        expect: { approvals: [{ tool: issue_refund, args: { orderId: '10086' } }] }

  - id: refund-status
    tags: en
    turns:
      - message: I want a refund for order 10086.
      - message: What is the status of my refund?
        expect: { path: [understand, tell_refund_status, reply], calls: [], says: nothing has been paid yet }

  - id: refund-status-without-refund-zh
    tags: zh
    message: 我的退款到哪了？
    expect: { path: [understand, tell_refund_status, reply], started: [], says: 没有查到 }

  - id: refund-withdrawn
    tags: en
    turns:
      - message: I want a refund for order 10086.
      - message: Please cancel my refund request.
        expect:
          path: [understand, withdraw_refund, reply]
          output: { outcome: refund_withdrawn }
          approvals: []
          started: [{ agent: refund, status: cancelled }, { agent: refund-watch }]

  - id: refund-withdrawn-zh
    tags: zh
    turns:
      - message: 订单 10091 我要退款
      - message: 取消退款申请
        expect: { output: { outcome: refund_withdrawn }, approvals: [], says: 已撤回 }

  - id: defect-then-exchange
    tags: en
    turns:
      - message: The headphones from order 10086 are broken.
        expect: { path: [understand, find_order, offer_remedy, reply], says: a refund or an exchange }
      - message: An exchange, please.
        expect:
          effects: [{ tool: open_ticket, args: { kind: exchange, orderId: '10086' } }]
          output: { outcome: ticket_opened }
          says: T-1

  - id: defect-then-refund-zh
    tags: zh
    turns:
      - message: 订单 10091 的键盘坏了
        expect: { path: [understand, find_order, offer_remedy, reply], says: 退款还是换货 }
      - message: 退款
        expect: { approvals: [{ tool: issue_refund, args: { orderId: '10091', amount: 39900 } }] }

  - id: late-defect-gets-repair
    tags: en
    message: Order 10089 is broken, I want a refund.
    expect:
      path: [understand, find_order, request_repair, reply]
      effects: [{ tool: open_ticket, args: { kind: repair, orderId: '10089' } }]
      started: []

  - id: exchange-opens-one-ticket-zh
    tags: zh
    turns:
      - message: 订单 10091 我要换货
      - message: 订单 10091 我要换货
    expect:
      effects: [{ tool: open_ticket, args: { kind: exchange, orderId: '10091' } }]
      reply: { $contains: T-1 }

  - id: asks-for-a-person
    tags: en
    turns:
      - message: Let me talk to a human.
        expect:
          path: [understand, hand_off]
          handoff: ASKED_FOR_PERSON
          started: [{ agent: after-sales, path: [file_ticket] }]
          effects: [{ tool: open_ticket, args: { kind: handoff } }]
      - message: Where is my order 10088?
        expect: { path: [], reply: null }
      - release: true
      - message: Where is my order 10088?
        expect: { handoff: false, says: on its way }

  - id: asks-for-a-person-zh
    tags: zh
    message: 转人工
    expect: { path: [understand, hand_off], handoff: ASKED_FOR_PERSON, says: 人工客服 }

  - id: not-understood-three-times
    tags: en
    turns:
      - message: Purple elephants.
        expect: { path: [understand, ask_wish, reply], handoff: false }
      - message: Dancing on Tuesday.
      - message: With a teapot.
        expect: { handoff: NOT_UNDERSTOOD }

  - id: shop-down-twice
    tags: en
    tools:
      get_order: &down { error: { code: SHOP_UNAVAILABLE, transient: true } }
      find_order_in_list: *down
    turns:
      - message: Where is my order 10088?
        expect: { path: [understand, find_order, apologise], says: can't reach our order system }
      - message: Where is my order 10088?
        expect: { path: [understand, find_order, apologise, hand_off], handoff: SHOP_FAILED }

  - id: lookup-down-uses-the-list-zh
    tags: zh
    tools:
      get_order: *down
      find_order_in_list: real
    message: 订单 10088 到哪了？
    expect: { calls: [get_order, find_order_in_list], says: 运送途中 }

  - id: model-reads-an-unusual-wish
    tags: en
    message: Has the postie got my 10088 in his van yet?
    model:
      json:
        {
          intents: [query_order],
          orderId: '10088',
          amount: null,
          currency: null,
          answer: null,
          inferred: false,
          language: en,
        }
    expect: { path: [understand, find_order, tell_order_status, reply], says: on its way }

  - id: model-down-reads-by-rules-zh
    tags: zh
    keepScript: true
    message: 订单 10091 我要退款
    model: { error: QUOTA_EXCEEDED }
    expect: { approvals: [{ tool: issue_refund, args: { orderId: '10091', amount: 39900 } }] }
