"""Integration tests, read from their text. Start-up never runs them, and they are often half typed."""
