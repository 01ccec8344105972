"""What may be shared with a team's server. The client and the server both enforce it."""
