input: Order 7 never arrived. Please refund it.
recording: shop
expect:
  calls:
    - { tool: get_order, args: { order_id: 7 } }
    - { tool: refund, args: { amount: 42 } }
  order: listed
  otherCalls: reads
  answer: { $regex: refunded }
