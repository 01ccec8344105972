"""A small kit, and a target that tests generate into and edit as people would."""

import json
import os
from contextlib import contextmanager
from unittest import mock

from tests.support import write_files
from unwind_analysis.text import Text
from unwind_play.holes import find_holes
from unwind_play.targets import folder
from unwind_play.targets.generating import Request, generate

KIT = {
    "kit.yaml": "name: small\nversion: 1.0.0\nprofiles: {other: {db: other}}\n",
    "recipes/routes/recipe.yaml": "for: router\nfiles: [{path: 'app/{{ node.name.snake }}.py', template: t}]",
    "recipes/routes/t": """
        import os
        {% for route in router.routes %}


        {{ ids(route.ids, "#") }}
        def {{ route.name.snake }}(path={{ route.path | quoted }}, limit=(1 + 2) * 3):
            {{ hole(route.gap, "#", 'raise NotImplementedError("unwind-hole: open")') | indent(4) }}
        {% endfor %}
    """,
    "recipes/project/recipe.yaml": (
        "files: [{path: settings.json, template: settings}, {path: migrations/0001.sql, template: sql}]"
    ),
    "recipes/project/settings": '{"db": {{ profile.get("db", "own") | quoted }}}\n',
    "recipes/project/sql": "{% for table in design.tables %}\n{{ table.name.snake }};\n{% endfor %}\n",
}


class Rebuild:
    def __init__(self, base):
        self.kit = write_files(base / "kit", KIT)
        self.spec = base / "spec.json"
        self.target = base / "target"

    def specify(self, *endpoints, **more):
        """Each is an id, a path, and any aliases."""
        nodes = [
            {"id": identity, "method": "GET", "path": path, "aliases": aliases}
            for identity, path, *aliases in endpoints
        ]
        self.spec.write_text(json.dumps({"endpoints": nodes, **more}))

    def generate(self, **options):
        with mock.patch.object(os, "fsync"):
            return generate(Request(self.target, **{"spec": self.spec, "kit": str(self.kit)} | options))

    def files(self):
        found = (one for one in sorted(self.target.rglob("*")) if one.is_file())
        return {one.relative_to(self.target).as_posix(): one.read_bytes() for one in found}

    def holes(self):
        """Return each hole with its body, also one that is in two files."""
        texts = {path: Text(data) for path, data in self.files().items()}
        return [
            (hole, text.slice(hole.body.start, hole.body.end))
            for path, text in texts.items()
            for hole in find_holes(path, text).holes
        ]

    def body(self, identity):
        (body,) = (body for hole, body in self.holes() if hole.id == identity)
        return body.strip()

    def fill(self, hole, code):
        if isinstance(hole, str):
            hole = next(one for one, _ in self.holes() if one.id == hole)
        file = self.target / hole.body.path
        text = Text(file.read_bytes())
        block = "".join(f"{text.indent_at(hole.marker.start)}{line}\n" for line in code.split("\n"))
        file.write_bytes(text.replace(hole.body.start, hole.body.end, block).data)

    def edit(self, path, old, new):
        file = self.target / path
        assert old.encode() in file.read_bytes()
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


@contextmanager
def interrupted(after):
    """Stop a run as Ctrl-C does, once it has written or removed this many files."""
    write, done = folder.write, []

    def counting(target, path, data):
        if folder.read(target, path) != data:
            if len(done) == after:
                raise KeyboardInterrupt
            done.append(path)
        write(target, path, data)

    with mock.patch.object(folder, "write", counting):
        yield
