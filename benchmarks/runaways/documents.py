"""Runaway documents, manifests and schemas, beside a sound application."""

from benchmarks.runaways.sizes import DEEP, DOUBLINGS, levels, nested
from unwind_analysis.limits import MAX_DATA_BYTES

_APP = {"app.js": 'const app = require("express")();\napp.get("/ok", (q, s) => s.json({ a: { a: 1 } }));\n'}
_BOMB = "x-0: &a0 {k: v}\n" + levels("x-@: &a@ {a: *a~, b: *a~, <<: [*a~, *a~]}")
_HEAD = "openapi: 3.1.0\ninfo: {title: t, version: v}\n"


def _document(schema: str) -> str:
    response = f"{{description: d, content: {{application/json: {{schema: {schema}}}}}}}"
    return f"paths:\n  /ok:\n    get:\n      responses: {{'200': {response}}}\n"


def projects() -> dict[str, dict[str, str]]:
    references = "x-0: {type: object}\n" + levels("x-@: {allOf: [$ref: '#/x-~', $ref: '#/x-~']}")
    troubles = {
        "YAML bomb": {"openapi.yaml": _HEAD + _BOMB + _document(f"*a{DOUBLINGS}")},
        "YAML bombs in settings": dict.fromkeys(
            ("pnpm-workspace.yaml", "docker-compose.yml", "docs/unwind/spec.yaml"), _BOMB
        ),
        "exponential references": {
            "openapi.yaml": _HEAD + references + _document(f"{{$ref: '#/x-{DOUBLINGS}'}}")
        },
        "deep YAML": {"openapi.yaml": _HEAD + _document(nested("{items: ", "{}", "}"))},
        "deep manifests": {
            "package.json": '{"exports": ' + nested('{"a":', "1", "}") + "}",
            "pyproject.toml": "a = " + nested("[", "", "]"),
        },
        "huge document": {"openapi.yaml": _HEAD + "# a\n" * (MAX_DATA_BYTES // 4)},
        "deep SQL": {"schema.sql": f"CREATE TABLE t (a int CHECK {nested('(', 'a', ')')});"},
        "unclosed SQL": {"schema.sql": "CREATE TABLE t (a int);\n" + "/* '\n" * DEEP * 5},
        "unclosed Prisma": {"schema.prisma": "model A {\n id Int @id\n}\n" + "/* a\n" * DEEP * 5},
    }
    return {name: _APP | files for name, files in troubles.items()}
