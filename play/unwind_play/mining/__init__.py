"""Turn a project's HTTP tests into scenarios, without running them.

A runner finds each test with its hooks. A small interpreter follows them through the shared IR, strictly in
order, which start-up's evaluator does not. It follows only test code: a library's or the application's value
is just the chain of names and calls that made it. Clients turn such calls into requests, whose answers are
symbols, and assertions turn comparisons of those into claims. `restating` words the result as a scenario.
"""
