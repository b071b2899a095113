input: I was charged twice.
expect:
  calls: [read_ledger, { tool: refund, args: { amount: 42 }, times: 1 }]
  order: listed
  otherCalls: reads
  answer: { $contains: refunded }
