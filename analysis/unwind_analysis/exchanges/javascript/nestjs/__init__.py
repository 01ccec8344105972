"""NestJS: middleware, `guards`, the `parameters` with their pipes, the handler and its interceptors.

`cycle` runs them in that order, `context` is what they are given, and `exceptions` is what they throw.
"""
