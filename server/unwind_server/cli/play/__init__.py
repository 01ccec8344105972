"""The bodies of the `unwind play` commands."""
