"""Tagged docs: Markdown whose items are anchored to ids, and give their nodes a priority and a rationale.

`reading`, `coverage` and `conflicts` need only the files and a Spec. The rest holds the docs against code.
"""
