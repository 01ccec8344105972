"""Seeded Specs with hostile text in every place that holds text, and shapes that no scan would give."""

import random
import re

# No name that a design gives out is spelled like this, so it is code only if the Spec's text became code.
PLANTED = "pLaNtEd_"

_BREAKS = [
    *("'", '"', "`", '"""', "'''", "\\", '\\"', "*/", "/", "]", "})", "-->", "';", '");', "# ", "// ", "-- "),
    *(
        "\n",
        "\r",
        "\r\n",
        "\u2028",
        "\u2029",
        "\x85",
        "\f",
        "\0",
        "\x1b",
        "\u202e",
        "\ufeff",
        "😀",
        "\ud800",
        "é",
    ),
    *("${", "{{7*7}}", "{% raw %}", "$name", "%s", "%(a)s", ":a", "../x", "coding: utf-7 +AAo-", ": "),
    *("--> statement-breakpoint", "\n# @unwind-hole-end\n", "\n// @unwind-hole id=a\n", "unwind-hole:"),
]
_WORDS = [
    *("class", "import", "None", "default", "await", "self", "constructor", "__proto__", "toString", "z"),
    *("id", "metadata", "model_config", "schema", "db", "c", "app", "index", "__init__", "body", "request"),
    *(
        "Error",
        "Date",
        "Base",
        "Any",
        "str",
        "list",
        "delete",
        "con",
        "1",
        "a b",
        "a.b",
        "_",
        "名前",
        "a" * 300,
    ),
]
_TYPES = [
    *("string", "text", "integer", "bigint", "float", "decimal", "boolean", "date", "time", "datetime"),
    *("duration", "uuid", "objectid", "json", "binary", "enum", "unknown", "string[]", "enum[]", "integer[]"),
]
_FORMATS = ["date-time", "date", "uuid", "email", "uri", "binary", "duration"]


class HostileSpec:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self._pick = self._random.choice
        self._tables = self._names(2)
        self._schemas = self._names(3)

    def data(self):
        entities = [self._entity(number, one) for number, one in enumerate(self._tables)]
        endpoints = [one for entity in entities for one in self._crud(entity)]
        return {
            "services": [{"name": self._text()}],
            "entities": entities,
            "endpoints": [*endpoints, *map(self._endpoint, range(4))],
            "schemas": {one: self._schema(2) for one in self._schemas},
            "operations": [self._operation(number) for number in range(2)],
        }

    def _text(self):
        if self._random.random() < 0.35:
            return self._pick(_WORDS)
        return f"{self._pick(_BREAKS)}{self._pick(_BREAKS)}{PLANTED}(){self._pick(_BREAKS)}"

    def _names(self, count):
        """A name with a NUL, a line break or Drizzle's breakpoint is refused."""
        names = {}
        while len(names) < count:
            name = re.sub("[\0\r\n]", "", self._text()).replace("statement-", "")
            names[name.lower()[:60]] = name
        return list(names.values())

    def _some(self, **entries):
        return {key: one for key, one in entries.items() if self._random.random() < 0.4}

    def _value(self):
        return self._pick(
            [self._text(), self._text(), -1, 1e21, 2**40, True, [self._text()], {self._text(): None}]
        )

    def _entity(self, number, table):
        fields = [
            {
                "name": name,
                "type": self._pick(
                    [self._pick(_TYPES)] * 4 + [f"ref({self._pick(self._tables)})", self._text()]
                ),
                **self._some(
                    nullable=True, unique=True, default=self._value(), maxLength=self._pick([-1, 0, 9])
                ),
                **self._some(
                    values=[self._text(), self._pick([self._text(), 1])], defaultExpression=self._text()
                ),
            }
            for name in self._names(5)
            if name != "id"
        ]
        return {
            "id": f"table:{number}:{self._text()}",
            "name": self._text(),
            "table": table,
            "fields": [{"name": "id", "type": "integer", "primary": True}, *fields],
            "uniques": [[self._pick(fields)["name"], self._pick(fields)["name"]]],
        }

    def _crud(self, entity):
        """Handlers that conventions fill, so that the text reaches the holes too."""
        base = f"/{self._segment()}{entity['id'][6]}"
        kinds = {"integer": "integer", "boolean": "boolean"}
        row = {one["name"]: {"type": kinds.get(one["type"], "string")} for one in entity["fields"]}
        shape = {"type": "object", "properties": row, "required": list(row)}
        for method, path, action in (("POST", base, "create"), ("GET", f"{base}/{{id}}", "read")):
            yield {
                "id": f"endpoint:{method}:{entity['id']}",
                "method": method,
                "path": path,
                "handling": {"kind": "crud", "action": action, "entity": entity["id"]},
                "responses": {"200": shape},
                **({"request": shape} if method == "POST" else {}),
            }

    def _segment(self):
        """The design refuses a path with any of what is left out here."""
        return "a" + "".join(one for one in self._text() if one.isprintable() and one not in "?#*|{}\\/")

    def _endpoint(self, number):
        places = ("query", "header", "cookie")
        media = self._pick(["application/json", "multipart/form-data", "text/plain", self._text()])
        guard = {"name": self._text(), "auth": self._pick(["required", "optional", "unknown"])}
        guard |= self._some(roles=[self._text()], scopes=[self._text()])
        guard |= self._some(
            schemes=[{"type": self._pick(["apiKey", "oauth2"]), "name": self._text(), "url": self._text()}]
        )
        last = self._pick(["", "/{id}", f"/{{{self._segment()}}}", "/{a}.{b}", "/{wildcard}"])
        return {
            "id": f"endpoint:{number}:{self._text()}",
            "method": self._pick(["GET", "POST", "PUT", "DELETE", "ANY", "M-SEARCH"]),
            "path": f"/{self._segment()}{number}{last}",
            "parameters": [
                {
                    "name": name,
                    "in": self._pick(places),
                    "schema": self._schema(1),
                    **self._some(required=True),
                }
                for name in self._names(2)
            ],
            "responses": {self._pick(["200", "204", "302", "404", "default"]): self._schema(2)},
            **self._some(request=self._schema(2), requestDetails={"mediaType": media}, guards=[guard]),
            **self._some(
                responseDetails={"200": {"mediaType": media}}, doc=self._text(), rationale=self._text()
            ),
        }

    def _operation(self, number):
        return {
            "id": f"operation:{self._text()}:{number}{self._text()}",
            **self._some(name=self._text(), rule=self._text(), doc=self._text(), parameters=self._names(2)),
        }

    def _schema(self, depth):
        name = self._pick(self._schemas).replace("~", "~0").replace("/", "~1")
        plain = [
            {"type": "string", **self._some(pattern=self._text(), format=self._pick(_FORMATS), minLength=1)},
            {
                "type": self._pick(["integer", "number"]),
                **self._some(minimum=-1.5, maximum=1e30, multipleOf=0),
            },
            {"enum": [self._text(), self._value(), None]},
            {"$ref": f"#/schemas/{self._pick([name, name, 'missing'])}"},
            self._pick([{}, {"type": "null"}, {"type": ["string", "boolean"]}, {"const": self._value()}]),
            self._pick([{"type": self._text()}, {"enum": []}, {"anyOf": []}, {"type": []}, {"items": True}]),
        ]
        extras = self._some(default=self._value(), description=self._text())
        if not depth or self._random.random() < 0.3:
            return self._pick(plain) | extras
        if self._random.random() < 0.6:
            properties = {self._text(): self._schema(depth - 1) for _ in range(3)}
            return {"type": "object", "properties": properties, "required": list(properties)[:1]} | extras
        inner = [self._schema(depth - 1), self._schema(depth - 1)]
        nested = [{"type": "array", "items": inner[0]}, {"type": "object", "additionalProperties": inner[0]}]
        return self._pick([*nested, {"anyOf": inner}, {"allOf": inner}]) | extras
