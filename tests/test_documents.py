"""Which documents are compared, with what, and what becomes of a bad one."""

import codecs
import json

import pytest

from tests.support import analyse, document, express_app, findings, write_files
from unwind_analysis.drift.documents import read_named_document
from unwind_analysis.project import Project
from unwind_analysis.text import Text
from unwind_analysis.workspace.reading import encode_like, read_file

APP = {"app.js": express_app('app.get("/a", f).get("/b", f);')}
BOTH = document("get /a", "get /b")
BOMB = "x-0: &0 [a, a]\n" + "".join(f"x-{n}: &{n} [*{n - 1}, *{n - 1}]\n" for n in range(1, 60))
CHAIN = "x-0: &0 [a]\n" + "".join(f"x-{n}: &{n} [*{n - 1}]\n" for n in range(1, 300))


def routes(*paths):
    return {"app.js": express_app(*(f'app.get("{path}", f);' for path in paths))}


def listing(*paths, head=""):
    return document(*(f"get {path}" for path in paths), head=head)


def subjects(root, files):
    return [one.subject for one in analyse(root, files).diagnostics]


def referring(*references):
    return (
        BOTH
        + "components:\n  schemas:\n"
        + "".join(f"    S{n}: {{$ref: '{one}'}}\n" for n, one in enumerate(references))
    )


@pytest.mark.parametrize(
    ("tail", "line", "cause"),
    [
        ("  /gone: {}\n", 7, 'the key "/gone" is repeated'),
        ("  /x: *nowhere\n", 7, "no anchor &nowhere"),
        ("  /x: &x {get: *x}\n", 7, "inside its own anchor"),
        ("  /x: {<<: 1}\n", 7, "<< merges only mappings"),
        ("  /x: [get]\n", 7, "/x must be a mapping, and it is a list"),
        ("  /x:\n    get: text\n", 8, "get must be a mapping, and it is text"),
        ("  /x:\n    get:\n      parameters: {name: a}\n", 9, "parameters must be a list"),
        ("  /x:\n\tget: {}\n", 8, "this is a tab"),
        ("  /x: 'open\n  /y: {}\n", 7, "end of stream"),
        ("  /x\n  /y: {}\n", 7, "expected ':'"),
        ("  /x:\n\xa0   get: {}\n", 8, "no-break space"),
        ("  /x:\n    tags: [a\n    get: {}\n", 8, "this [ is not closed"),
        ("<<<<<<< HEAD\n  /x: {}\n=======\n  /y: {}\n>>>>>>> main\n", 7, "merge conflict"),
        ("  /x: @a\n", 7, "cannot start with @"),
        (BOMB, 24, "its aliases expand to more than 1,000,000 values"),
        (CHAIN, 205, "nested more than 200 deep"),
        ("x: " + "[" * 100_000, 7, "nest"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_fault_gives_one_diagnostic_and_no_drift(root, tail, line, cause):
    analysis = analyse(root, APP | {"openapi.yaml": document("get /gone") + tail})
    assert findings(analysis) == [("invalid-document", f"openapi.yaml:{line}")]
    assert cause in analysis.diagnostics[0].message


@pytest.mark.parametrize(
    ("rest", "token", "cause"),
    [
        ('// all\n"paths": {}}', "//", "JSON has no comments"),
        ('"paths": {"/a": {},\n}}', ",\n}", "no comma before a closing bracket"),
        ('"paths": {"/a": {} "/b": {}}}', '"/b"', "expecting ','"),
        ('"paths": []}', '"paths"', "paths must be a mapping"),
    ],
)
def test_json_is_held_to_its_own_rules(root, rest, token, cause):
    analysis = analyse(root, APP | {"openapi.json": '{"openapi": "3.0.0", "x-é": 1,\n' + rest})
    [fault] = analysis.diagnostics
    assert analysis.texts["openapi.json"].data[fault.span.start :].startswith(token.encode())
    assert cause in fault.message


def test_a_broken_part_is_reported_once_and_mending_it_brings_the_drift_back(root):
    files = {name: referring("part.yaml#/a") for name in ("openapi.yaml", "copy.yaml")}
    project = Project(write_files(root, routes("/a", "/b", "/c") | files | {"part.yaml": "a: 1\nb: [}\n"}))
    assert findings(project.analyse()) == [("invalid-document", "part.yaml:2")]
    project.workspace.set_buffer("part.yaml", Text(b"a: {}\n"))
    assert findings(project.analyse()) == [("undocumented-endpoint", "app.js:5")]


def test_a_broken_document_is_known_by_its_paths_and_silences_only_its_service(root):
    files = {"one/app.js": APP["app.js"], "one/shop.yaml": listing("/a") + "[", "one/package.json": "{}"}
    files |= {
        "two/app.js": routes("/x", "/y")["app.js"],
        "two/api.yaml": listing("/x"),
        "two/package.json": "{}",
    }
    files |= {"clients/pay/openapi.yaml": listing("/charges") + "["}
    assert [(code, where.partition(":")[0]) for code, where in findings(analyse(root, files))] == [
        ("invalid-document", "one/shop.yaml"),
        ("undocumented-endpoint", "two/app.js"),
    ]


def test_references_that_are_not_followed_are_reported_once_for_each_target(root, tmp_path):
    write_files(tmp_path, {"outside.yaml": "a: [}"})
    (root / "link.yaml").symlink_to(tmp_path / "outside.yaml")
    references = ["https://x.test/s#/a", "https://x.test/s#/b", "../outside.yaml", "link.yaml", "/etc/s.yaml"]
    references += ["node_modules/s.yaml", "gone.yaml#/a", "gone.yaml#/b", "#/components/schemas/Gone"]
    analysis = analyse(root, APP | {"openapi.yaml": referring(*references)})
    assert [
        (one.severity, analysis.source(one.span), one.message.partition(",")[0])
        for one in analysis.diagnostics
    ] == [
        ("info", "'https://x.test/s#/a'", "https://x.test/s is remote and never fetched"),
        ("info", "'../outside.yaml'", "../outside.yaml is outside the workspace"),
        ("info", "'link.yaml'", "link.yaml is a link that leaves the workspace"),
        ("info", "'/etc/s.yaml'", "/etc/s.yaml is outside the workspace"),
        ("info", "'node_modules/s.yaml'", "node_modules/s.yaml is among the files that Unwind leaves out"),
        ("warning", "'gone.yaml#/a'", "gone.yaml does not exist"),
        ("warning", "'#/components/schemas/Gone'", "openapi.yaml#/components/schemas/Gone does not exist"),
    ]
    named, texts = read_named_document(root / "openapi.yaml", root)
    assert list(texts) == ["openapi.yaml"] and len(named.references.unfollowed) == 7


def test_what_stands_behind_a_remote_path_is_not_undocumented(root):
    files = {"openapi.yaml": listing("/a") + "  /b: {$ref: 'https://x.test/b.yaml'}\n"}
    assert findings(analyse(root, APP | files)) == [("unfollowed-reference", "openapi.yaml:7")]


def test_references_are_followed_in_circles_and_with_escapes_but_not_in_data(root):
    part = """
        a/b~c d: [{$ref: '#/tree'}]
        tree:
          example: {$ref: nowhere}
          x-note: {$ref: nowhere}
          properties:
            example: {$ref: 'leaf.json'}
            next: {$ref: '#/tree'}
            home: {$ref: '../openapi.yaml#/components/schemas/S0'}
            pasted: {$ref: '#/components/schemas/S0'}
    """
    files = {
        "openapi.yaml": referring("my%20p/p.yaml#/a~1b~0c%20d/0"),
        "my p/p.yaml": part,
        "my p/leaf.json": "{}",
    }
    analysis = analyse(root, APP | files)
    [read] = analysis.drift.documents
    assert (findings(analysis), read.files) == ([], files.keys())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "latin-1"])
def test_every_encoding_is_read_and_written_back(root, encoding):
    def encoded(text):
        return codecs.BOM_UTF16_BE * (encoding == "utf-16-be") + text.replace("\n", "\r\n").encode(encoding)

    listed = json.dumps(
        {"openapi": "3.1.0", "x": "é", "paths": {"/a": {"get": {}}}}, indent=1, ensure_ascii=False
    )
    files = {
        "a.json": listed,
        "b.yaml": "# é\n" + listing("/b", "/gone"),
        "unwind.toml": '# é\nignore = ["c.yaml"]\n',
    }
    files["c.yaml"] = listing("/a", "/ignored")
    analysis = analyse(root, APP | {name: encoded(text) for name, text in files.items()})
    assert [(one.subject, analysis.source(one.span)) for one in analysis.diagnostics] == [
        ("GET /gone", "get")
    ]
    text = read_file(root / "b.yaml", "b.yaml").text.data.decode()
    assert encode_like(encoded(files["b.yaml"]), text + "ü") == encoded(files["b.yaml"] + "ü")


def test_text_that_a_file_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="save it as UTF-8"):
        encode_like(b"\xe9", "€")


@pytest.mark.parametrize("name", ["docs/api-spec.yaml", "spec/openapi.yaml", "specs/shop.yml"])
def test_a_spec_is_a_document_and_not_a_test(root, name):
    files = {name: listing("/a"), "spec/fixtures/openapi.yaml": listing("/a", "/b")}
    assert subjects(root, APP | files) == ["GET /b"]


@pytest.mark.parametrize(
    "files",
    [
        {"billing.yaml": listing("/health", "/charges")},
        {"clients/crm.yaml": listing("/users", "/deals", "/leads")},
        {"crm.yaml": listing("/users", "/deals", head="servers: [{url: 'https://api.crm.io'}]\n")},
        {"src/api/openapi.yaml": listing("/charges", head="servers: [{url: 'https://api.pay.io/v1'}]\n")},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_third_party_is_not_compared(root, files):
    assert subjects(root, routes("/health", "/users", "/orders") | files) == []


def test_a_document_may_come_before_its_code(root):
    assert subjects(root, routes("/health") | {"openapi.yaml": listing("/health", "/a")}) == ["GET /a"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"openapi.yaml": listing("/health", "/admin/users", "/admin/stats")}, ["GET /admin/new"]),
        ({"docs/orders.yaml": listing("/orders")}, ["GET /orders/{id}"]),
    ],
)
def test_a_document_of_one_prefix_says_nothing_of_the_others(root, files, expected):
    code = routes("/health", "/admin/users", "/admin/stats", "/admin/new", "/orders", "/orders/:id")
    assert subjects(root, code | files) == expected


def test_a_proxy_may_strip_a_part_of_the_base_or_of_the_paths(root):
    files = {"openapi.yaml": listing("/a", head="servers: [{url: /shop/api}]\n")}
    assert subjects(root / "base", routes("/api/a", "/api/openapi.json", "/api/index.html") | files) == []
    paths = [f"/r{n}" for n in range(12)]
    files = {"openapi.yaml": listing(*(f"/v1{path}" for path in paths[1:]))}
    assert subjects(root / "paths", routes(*paths) | files) == ["GET /r0"]


def test_a_parameter_may_stand_for_the_routes_of_a_loop(root):
    code = express_app('for (const kind of ["a", "b"]) app.get(`/r/${kind}`, f);', 'app.get("/u/me", f);')
    assert subjects(root, {"app.js": code, "api.yaml": listing("/r/{kind}", "/u/{id}")}) == [
        "GET /u/{id}",
        "GET /u/me",
    ]


def test_a_catch_all_below_a_parameter_may_serve_what_is_listed_below_it(root):
    code = routes("/zones/:id/keys", "/zones/:id/*rest", "/*rest")
    files = {"api.yaml": listing("/zones/{id}/keys", "/zones/{id}/export", "/gone")}
    assert "GET /zones/{id}/export" not in (found := subjects(root, code | files)) and "GET /gone" in found


def test_a_part_with_a_head_of_its_own_is_not_a_second_document(root):
    whole = listing("/a") + "  /gone: {$ref: 'api/api.yaml#/paths/~1gone'}\n"
    analysis = analyse(root, routes("/a") | {"openapi.yaml": whole, "api/api.yaml": listing("/gone")})
    assert [one.path for one in analysis.drift.documents] == ["openapi.yaml"]


def test_of_two_like_services_a_document_describes_the_one_beside_it(root):
    files = {f"{name}/{file}": text for name in "ab" for file, text in (APP | {"package.json": "{}"}).items()}
    [pairing] = analyse(root, files | {"b/shop.yaml": BOTH}).drift.pairings
    assert pairing.service.root == "b"
