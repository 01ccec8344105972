"""Context gaps: find what the code cannot answer, ask people, and take in what they say."""
