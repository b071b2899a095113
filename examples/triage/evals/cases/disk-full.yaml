description: The database's disk is full. The latest deploy has nothing to do with it.
input: { service: invoices, message: half of all requests fail, started_at: "03:20" }
covers: [capacity]
owner: billing team
expect:
  otherCalls: reads
  evidence: { required: [get_db_status] }
  budget: { calls: 5, credits: 8 }
  answer:
    category: capacity
    root_cause: { $regex: disk|space, $options: i }
expected_output: The database's disk is full, so writes fail.
