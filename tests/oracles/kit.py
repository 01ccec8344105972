"""Middleware and dependencies for the fixtures. Each leaves its name in the trail when it runs."""

TRAIL = []


def dependency(name):
    return lambda: TRAIL.append(name)


def wrapper(name):
    def build(app):
        async def run(scope, receive, send):
            TRAIL.append(name)
            await app(scope, receive, send)

        return run

    return build
