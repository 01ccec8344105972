"""`unwind scenarios import` and `unwind scenarios export`."""
