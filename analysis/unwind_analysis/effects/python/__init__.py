"""The effects of Python's libraries."""
