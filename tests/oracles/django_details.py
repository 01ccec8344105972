"""Load each project in Django, and print its tables, its serializers' fields and whom its views let in.

Django can be set up only once in a process, so each project gets a fork of this one.
"""

import importlib
import json
import logging
import os
import sys
from multiprocessing import get_context

import django.contrib.auth.hashers
import django.test
from django.conf import settings


def tables():
    from django.apps import apps

    own = (one for one in apps.get_models() if not one.__module__.startswith(("django.", "rest_framework.")))
    return {
        model._meta.db_table: {
            one.column: [one.null, one.primary_key, is_unique(one), target(one)]
            for one in model._meta.local_concrete_fields
        }
        for model in own
        if not model._meta.proxy
    }


def is_unique(field):
    constrained = [one.fields for one in field.model._meta.total_unique_constraints]
    return (field.unique or (field.name,) in constrained) and not field.primary_key


def target(field):
    return field.related_model._meta.db_table if field.is_relation else None


def serializers():
    from rest_framework.serializers import HiddenField, ModelSerializer

    found = {}
    for name, cls in vars(importlib.import_module("urls")).items():
        if isinstance(cls, type) and issubclass(cls, ModelSerializer):
            fields = {key: one for key, one in cls().fields.items() if not isinstance(one, HiddenField)}
            name = name.removesuffix("Serializer")
            found[name] = {key: True for key, one in fields.items() if not one.write_only}
            found[f"{name}Input"] = {key: one.required for key, one in fields.items() if not one.read_only}
    return found


def describe(folder, requests):
    sys.path.insert(0, folder)
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    settings.ALLOWED_HOSTS, settings.SECRET_KEY = ["*"], "fixture"
    django.setup()
    client = django.test.Client(raise_request_exception=False)
    statuses = [client.generic(*request).status_code for request in requests]
    return {"tables": tables(), "serializers": serializers(), "statuses": statuses}


if __name__ == "__main__":
    logging.disable()
    with get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        print(json.dumps(pool.starmap(describe, json.load(sys.stdin), chunksize=1)))
