"""Java: its declarations in full, and as much of its statements as configuration methods need."""
