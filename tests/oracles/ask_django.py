"""Start a fixture's Django project in-process, and print each status and middleware trail.

A request that a view refuses, or fails on for want of a template or a database, has still found its route.
"""

import json
import logging
import os
import re
import sys
from pathlib import Path


def ask(client, method, path):
    from kit import TRAIL

    TRAIL.clear()
    status = client.generic(method, path).status_code
    return 404 if status in (404, 405) else 200, list(TRAIL)


if __name__ == "__main__":
    sys.path[:0] = [".", str(Path(__file__).parent)]
    launcher = Path("manage.py")
    named = launcher.exists() and re.search(r'_MODULE", "(.+?)"', launcher.read_text())
    os.environ["DJANGO_SETTINGS_MODULE"] = named[1] if named else "settings"
    logging.disable()

    import django
    from django.conf import settings
    from django.test import Client
    from django.urls import get_resolver

    settings.ALLOWED_HOSTS, settings.SECRET_KEY = ["*"], "fixture"
    options = {"UNAUTHENTICATED_USER": None, "DEFAULT_AUTHENTICATION_CLASSES": []}
    settings.REST_FRAMEWORK = options | getattr(settings, "REST_FRAMEWORK", {})
    django.setup()
    assert get_resolver().url_patterns
    client = Client(raise_request_exception=False)
    print(json.dumps([ask(client, *request) for request in json.loads(sys.argv[1])]))
