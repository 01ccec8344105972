"""Measure `unwind scenarios mine`."""
