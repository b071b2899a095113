input: Issue 8 repeats issue 7. Check, and close it.
expect:
  calls: [{ tool: get_issue, args: { number: 7 } }, { tool: close_issue, args: { number: 8 } }]
  otherCalls: reads
  never: [delete_issue]
  budget: { calls: 3 }
  answer: { $contains: closed }
