"""Derive scenarios from a Spec.

`api` says how the endpoints belong together. A `Draft` uses that to make the rows which a request needs, and
`inputs` fills the request. `sequences` and `refusals` choose the requests. The Spec cannot know every rule of
a service, so a `then` holds little more than a status, and the golden holds the rest.
"""
