"""The team server.

The logic is in plain functions that take the `Hub` and a `Caller`, check what the caller may do, and raise
`HubError`. They block, so routes call them from a thread. `api/` and `web/` only translate.
"""
