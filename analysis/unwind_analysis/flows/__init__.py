"""Trace what a request or a function does.

A request is evaluated as it is for its contract, but further, and with nothing replayed. A tracer watches
the evaluator: it nests calls and the arms of branches as they run, and asks the models in `effects` what each
call does. The tree is then tidied down to what a reader, or a rebuild, needs.
"""
