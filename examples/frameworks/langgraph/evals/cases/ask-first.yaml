turns: ["Order 7 never came.", "Yes, refund it."]
expect:
  calls: [{ tool: get_order, turn: 0 }, { tool: refund, args: { order_id: 7 }, turn: 1 }]
  never: [{ tool: refund, turn: 0 }]
  budget: { tokens: 5000 }
  answer: { $contains: refunded }
