"""`unwind gaps`."""
