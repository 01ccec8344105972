"""A bounded interpreter for the IR, which simulates a program's start-up on a private heap.

What it cannot know is an `Unknown` with a reason, and a value from outside the project is a symbolic
`Library`. Where a test is not known, both arms run, each under a `Condition`, and their writes are merged.
It names no language and no framework: `Semantics` supplies the first, and `Machine.library` the second.
"""
