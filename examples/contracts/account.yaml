# This Spec has a fault on purpose: nothing stops a withdrawal of more than the balance.
schemaVersion: "1.0"
entities:
  - name: Account
    fields: [{name: id, type: int, pk: true}, {name: balance, type: int}]
    invariants: ["balance >= 0"]
operations:
  - name: withdraw
    entity: Account
    input: {amount: int}
    requires: ["amount > 0"]
    ensures: ["balance == old(balance) - amount"]
