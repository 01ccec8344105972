"""The rules in a Spec. `docs/contracts.md` is the manual.

`reading.read_contracts` turns their text into typed expressions, and each `ensures` into writes. `evaluating`
and `running` say what those mean. `proving` says the same to Z3, and believes a counterexample only once
`running` has replayed it. Nothing else here needs Z3.
"""
