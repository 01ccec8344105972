"""The bodies of the commands that talk to a team's server."""
