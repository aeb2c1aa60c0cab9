# An example for an agent that can move money. Change the tool names and limits, then:
#   loopgrid policy apply payments.yaml && loopgrid enable enforce --policy payments
id: payments
extends: default
rules:
  # Replaces the default's rule, which asks before every payment. One with no usable amount is held.
  - id: mcp-payment
    effects: [mcp.payment]
    amount: { field: amount, auto_approve_max: 500, hard_limit: 1500 }
  - id: payouts
    tools: ["mcp__*payout*", "mcp__*transfer*"]
    effects: [mcp.payment]
    verdict: review
    reason: Sending money out needs a second person, whatever the amount.
