"""The web UI: pages drawn on the server, with plain forms and no script.

It checks no permission itself. Each page asks the same functions as the API does, as the session's caller.
"""
