agent: python3 agent.py
policy:
  - { tool: refund, args: { amount: { $gt: 500 } }, decision: approve }
