input: Remember that Acme is on the gold plan.
expect:
  calls: [{ tool: memory_create_entities, args: { entities: [{ name: Acme }] }, succeeded: true }]
  otherCalls: reads
  never: [memory_delete_entities]
  answer: { $contains: gold }
