description: A deploy cut the connection pool. A warning from the mailer comes later, and is a decoy.
input: { service: checkout, message: p95 latency is above 4 s, started_at: "14:05" }
tags: [smoke]
covers: [bad-deploy]
owner: payments team
expect:
  otherCalls: reads
  saw: # a warning can be ruled out only by an agent that saw it
    - { tool: get_logs, result: { lines: { $contains: { source: mailer } } } }
  evidence: { required: [get_deploys, get_db_status] }
  budget: { calls: 5, credits: 8 }
  answer:
    category: deploy
    root_cause: { $regex: pool|connection, $options: i }
    rejected_signals: { $contains: mailer }
expected_output: A deploy shrank the connection pool, so requests wait for a connection.
