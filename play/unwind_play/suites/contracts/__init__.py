"""What the generated suites need to hold a service to its contracts. `plan.contracts_plan` is the way in.

Random calls seldom meet a `requires`, so the calls that just meet and just miss each clause are searched for
here, with the plain evaluator: a value moves by as much as a comparison was off, and what shows a new outcome
is kept. A kit's suite sends those and random changes of them, and judges each with an evaluator of its own.
"""
