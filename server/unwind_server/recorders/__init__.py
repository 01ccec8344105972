"""What `unwind trace` puts into a project's own interpreters. Each needs only its standard library.

A process appends rows of `KIND LINE NUMBER PATH` to a file of its own. The kinds are `file` (it was loaded),
`def` (a function, with its last line), `call` and `line` (counts to add up), and `blind` (a call whose lines
another tool traced). What is new is written at once, so a killed process loses only counts.
"""
