"""Libraries that validate or serialise payloads, read as JSON Schema."""
