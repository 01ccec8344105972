"""Play: rebuild a Spec in another stack, and mark and fill holes there or in any other project."""
