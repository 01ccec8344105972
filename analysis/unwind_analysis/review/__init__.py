"""What a person should look at, and what they decide of it."""
