"""The team server's client. It compares each artifact three ways: here, on the server, and as last synced."""

LINK_FILE = "team.json"
