"""Run scenarios against a service, to observe the legacy one or to hold a rebuild to it.

A scenario becomes a *script*: plain calls, with the sign-ins written out. A golden is a recorded `then`.
Goldens, scrubbers and the mapping only change what a script expects, so a runner needs no more than
variables and patterns. That is why the tests that kits emit can do without Unwind.
"""
