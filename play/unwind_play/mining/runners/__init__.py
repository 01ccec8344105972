"""Find the tests of a file, and follow each with its hooks."""
