"""The call graph: what the project defines, what each definition calls, reads and writes, and who needs it.

Nothing is worked out before it is asked for. A definition's edges come from a shallow run of its body, which
is kept until code that it read changes. Questions about endpoints are answered from their traces.
"""
