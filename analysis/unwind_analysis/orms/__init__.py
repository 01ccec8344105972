"""Libraries that declare entities, and the rows that their queries give."""
