"""ent, whose schemas are methods that list fields and edges."""
