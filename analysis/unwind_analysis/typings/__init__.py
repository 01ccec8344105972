"""Each language's own types, read as JSON Schema."""
