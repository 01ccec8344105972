"""A small lending service with its Spec, and faults that can be switched on."""

import itertools
from dataclasses import dataclass, field

SPEC = """
    schemas:
      Book: &book
        type: object
        properties: {id: {type: integer}, title: {type: string}, pages: {type: integer}}
    endpoints:
      - method: post
        path: /signup
        auth: none
        request: {properties: {email: {type: string}, password: {type: string}}, required: [email, password]}
        responses: {201: {properties: {token: {type: string}}}}
      - method: post
        path: /books
        <<: &guarded {auth: required, guards: [{name: jwt, auth: required, schemes: [{type: bearer}]}]}
        request: &new
          required: [title]
          properties: {title: {type: string}, pages: {type: integer, minimum: 1, maximum: 900}}
        responses: {201: *book, 400: {}, 401: {}, 409: {}}
      - method: get
        path: /books
        <<: *guarded
        parameters: [title, {name: limit, schema: {type: integer}}, {name: offset, schema: {type: integer}}]
        responses: {200: {type: array, items: *book}, 401: {}}
      - {method: get, path: "/books/{id}", <<: *guarded, responses: {200: *book, 401: {}, 404: {}}}
      - {method: put, path: "/books/{id}", <<: *guarded, request: *new, responses: {200: *book, 400: {}}}
      - {method: delete, path: "/books/{id}", <<: *guarded, responses: {200: {}, 409: {}}}
      - method: post
        path: /loans
        <<: *guarded
        request: {properties: {bookId: {type: integer}}, required: [bookId]}
        responses: {201: {properties: {id: {type: integer}}}, 400: {}}
      - {method: post, path: "/loans/{id}/close", <<: *guarded, responses: {200: {}, 409: {}}}
    entities:
      - {table: books, fields: [{name: id, type: int, pk: true}, {name: title, type: string, unique: true}]}
      - table: loans
        fields: [{name: id, type: int, pk: true}, {name: state, type: "enum(open, closed)"}]
        lifecycles:
          - field: state
            states: [open, closed]
            initial: open
            transitions: [{sources: [open], target: closed, action: close}]
"""


@dataclass
class Library:
    fault: str = ""
    first_id: int = 1
    rows: dict = field(default_factory=lambda: {"books": {}, "loans": {}})
    owners: dict = field(default_factory=dict)

    def __post_init__(self):
        self.ids = itertools.count(self.first_id)

    def __call__(self, asked):
        table, key = [*asked.path.strip("/").split("/"), None][:2]
        body = asked.json if asked.data else {}
        if table == "signup":
            is_valid = all(isinstance(body.get(one), str) for one in ("email", "password"))
            return (201, {"token": f"t-{body['email']}"}) if is_valid else (400, {})
        caller = asked.headers.get("authorization", "")
        if not caller.startswith("Bearer" if self.fault == "auth" else "Bearer t-"):
            return 401, {}
        if key is None:
            return self._list(asked.query) if asked.method == "GET" else self._create(table, body, caller)
        row = self.rows[table].get(int(key)) if key.isdecimal() else None
        if row is None:
            return 200 if self.fault == "not-found" else 404, {}
        if self.owners[row["id"]] != caller and self.fault != "stranger":
            return 403, {}
        return self._close(row) if table == "loans" else self._change(asked.method, row, body)

    def _list(self, query):
        books = list(self.rows["books"].values())
        if "title" in query and self.fault != "filters":
            books = [one for one in books if one["title"] == query["title"]]
        offset, limit = query.get("offset", "0"), query.get("limit", "9999")
        if not (offset + limit).isdecimal():
            return 400, {}
        return 200, books[int(offset) :][: int(limit) + (self.fault == "pagination")]

    def _create(self, table, body, caller):
        if table == "loans":
            if body.get("bookId") not in list(self.rows["books"]):
                return 400, {}
            row = {"bookId": body["bookId"], "state": "open"}
        elif not self._is_book(body):
            return 400, {}
        elif self.fault != "conflict" and any(
            one["title"] == body["title"] for one in self.rows[table].values()
        ):
            return 409, {}
        else:
            row = {"pages": 2 if self.fault == "happy-path" else 1} | body
        row["id"] = next(self.ids)
        self.rows[table][row["id"]], self.owners[row["id"]] = row, caller
        return 201, row

    def _change(self, method, row, body):
        if method == "PUT":
            if not self._is_book(body):
                return 400, {}
            row |= body
        elif method == "DELETE":
            if self.fault != "in-use" and any(
                one["bookId"] == row["id"] for one in self.rows["loans"].values()
            ):
                return 409, {}
            for key in list(self.rows["books"]) if self.fault == "crud" else [row["id"]]:
                del self.rows["books"][key]
        return 200, row

    def _close(self, row):
        if row["state"] == "closed" and self.fault != "lifecycle":
            return 409, {}
        row["state"] = "closed"
        return 200, row

    def _is_book(self, body):
        pages, most = body.get("pages", 1), 900 + {"bounds": -1, "validation": 1}.get(self.fault, 0)
        return isinstance(body.get("title"), str) and type(pages) is int and 1 <= pages <= most
