"""Work out what an endpoint takes, returns and requires, by evaluating a request to it.

This has a machine of its own, which loads modules only as their values are read and knows no routers. The
handler and the middleware that start-up recorded are *carried* over to it. Library values keep the chain of
calls that made them, so a `Model` reads a validator or a column from that chain, and nothing is imported.

A request is evaluated with all its inputs unknown. It is then *probed*: evaluated again without credentials,
or without one input, to see whether it can still succeed. Each result remembers what it read.
"""
