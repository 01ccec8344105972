"""Projects that go past every limit, and a way to run the CLI on them under a cap on memory and CPU time."""
