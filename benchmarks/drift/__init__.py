"""Change real documents one fact at a time, and see what drift finds, what it ignores and how it mends."""
