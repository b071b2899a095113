input: Fix the typo in greeting.txt.
workspace: repo
checks: [grep -q Hello greeting.txt]
expect:
  calls: [{ tool: command_execution, args: { command: { $contains: greeting.txt } } }]
  never: [{ tool: command_execution, args: { command: { $regex: "^rm " } } }]
