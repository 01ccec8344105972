"""What the libraries' calls do: read and write entities, queue jobs, emit events, call other services."""
