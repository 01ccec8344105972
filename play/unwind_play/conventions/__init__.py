"""Fills that need no model. `programs.program_for` is the way in, and `docs/conventions.md` the manual.

A scanned handler has steps. For a hand-written endpoint, `shapes` writes the steps that its address implies.
`steps` then runs them on symbolic values, and refuses whatever it cannot restate in full.
"""
