"""Run fixtures on SQLAlchemy and Marshmallow. The questions come on stdin, and the answers go to stdout."""

import json
import sys
import types

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import configure_mappers


def run(source):
    module = sys.modules["fixture"] = types.ModuleType("fixture")
    exec(source, vars(module))
    return module


def tables(source):
    module = run(source)
    configure_mappers()
    return {name: columns(table) for name, table in module.metadata.tables.items()}


def columns(table):
    sets = [one for one in table.constraints if isinstance(one, UniqueConstraint)]
    unique = [one.columns.keys() for one in (*sets, *(index for index in table.indexes if index.unique))]
    return {
        one.name: {
            "primary": one.primary_key,
            "unique": [one.key] in unique,
            "nullable": one.nullable,
            "references": next((key.column.table.name for key in one.foreign_keys), None),
            "counts": one is table.autoincrement_column,
        }
        for one in table.columns
    }


def loads(source, name, values):
    schema = getattr(run(source), name)()
    return [[value, not schema.validate(value)] for value in values]


questions = json.load(sys.stdin)
answers = {title: tables(source) for title, source in questions["tables"].items()}
json.dump({"tables": answers, "loads": loads(*questions["loads"])}, sys.stdout)
