# The checks in the cases say whether the diagnosis is right. This says whether it is well explained.
dimensions:
  - name: cause
    description: Does `root_cause` give the cause in `expected_output`, and how it led to the alert?
    weight: 0.7
    scale: 3
    levels:
      - Names another cause, or only repeats the symptom.
      - Names the right cause, but not how it led to the alert.
      - Names the right cause, and how it led to the alert.
  - name: clarity
    description: Could an engineer who was just woken act on it?
    weight: 0.3
    scale: 3
    levels:
      - Vague, or buries the finding.
      - Usable after a second reading.
      - The finding is plain at once.
pass_threshold: 0.8
questions:
  - name: unsupported_claim
    ask: Does `agent_output` cite a tool, or claim a fact, that `evidence` does not show?
    want: no
