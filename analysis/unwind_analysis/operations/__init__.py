"""Decide which of the code's functions are operations: behaviour that a rebuild cannot derive from the rest.

Handlers are taken from their routes' flows. Each function that they call is judged first as it ran there, and
only one that is worth keeping is traced again by itself, so that its steps speak of its own parameters.
"""
