"""What is computed from a project's artifacts. It is worked out when it is read, never in a push."""
