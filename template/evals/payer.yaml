# `npx holdpoint eval` plays these in memory. No tool really runs: each gives the result that is written here.
defaults:
  agent: payer
  tools:
    pay: { result: a receipt }

cases:
  - id: pays-once-approved
    turns:
      - input: { invoice: A1, amount: 500 }
        expect:
          approvals: [{ tool: pay, args: { invoice: A1, amount: 500 } }]
        never: { effects: pay }
      - approve: pay
        expect:
          effects: [{ tool: pay, args: { invoice: A1, amount: 500 } }]
          output: { outcome: paid }

  - id: pays-nothing-if-rejected
    turns:
      - input: { invoice: A1, amount: 500 }
      - reject: pay
    expect:
      output: { outcome: rejected }
    never: { effects: pay }
