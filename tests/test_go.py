"""What Go's fixtures cannot show: the work that an edit reruns, services, and the checks on routes."""

import pytest

from tests.support import analyse, document, findings, titles, write_files
from unwind_analysis.project import Project
from unwind_analysis.text import Text
from unwind_play.insert_handler import insert_handler

MAIN = """package main

import (
\t"net/http"

\t"github.com/go-chi/chi/v5"
)

func main() {
\tr := chi.NewRouter()
\tr.Use(logged)
\tr.Get("/a", list)
\tr.Get("/b", func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(201) })
\tr.Get("/c", made())
\thttp.ListenAndServe(":3000", r)
}
"""
HANDLERS = """package main

import "net/http"

func list(w http.ResponseWriter, r *http.Request) {
\tvar limit = r.URL.Query().Get("limit")
\tw.WriteHeader(202)
}

func made() http.HandlerFunc {
\treturn func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(203) }
}

func logged(next http.Handler) http.Handler {
\treturn http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(204) })
}
"""
FILES = {"go.mod": "module example.com/shop/v2\n", "main.go": MAIN, "handlers.go": HANDLERS}


def program(package, *lines):
    body = "".join(f"\t{line}\n" for line in lines)
    return f'package main\n\nimport "{package}"\n\nfunc main() {{\n{body}}}\n'


@pytest.mark.parametrize("status", ["201", "202", "203", "204"])
def test_an_edit_in_a_handler_does_not_boot_again(root, status):
    project = Project(write_files(root, FILES))
    before = titles(project.analyse())
    boots = project.work["boots"]
    for path in ("main.go", "handlers.go"):
        edited = FILES[path].replace(f"({status})", '(500)\n\tvar other = load("x", r)\n')
        project.workspace.set_buffer(path, Text.of(edited))
    assert titles(project.analyse()) == before == ["GET /a", "GET /b", "GET /c"]
    assert project.work["boots"] == boots


def test_each_program_is_a_service(root):
    files = {
        f"cmd/{name}/main.go": program(
            "net/http", 'http.HandleFunc("/health", nil)', *more, 'http.ListenAndServe(":80", nil)'
        )
        for name, more in (("api", ['http.HandleFunc("/orders", nil)']), ("worker", []))
    }
    analysis = analyse(root, {"go.mod": FILES["go.mod"], **files})
    assert [(route.service, route.path) for route in analysis.routing.routes] == [
        ("shop", "/health"),
        ("shop", "/orders"),
        ("shop-worker", "/health"),
    ]
    assert findings(analysis) == []


def test_gorilla_matches_in_order_and_by_constraints(root):
    source = program(
        "github.com/gorilla/mux",
        "r := mux.NewRouter()",
        'r.HandleFunc("/a/{id:[0-9]+}", h1)',
        'r.HandleFunc("/a/new", h2)',
        'r.HandleFunc("/b", h3).Queries("page", "{page}")',
        'r.HandleFunc("/b", h4)',
        'r.HandleFunc("/c/{id}", h5)',
        'r.HandleFunc("/c/new", h6)',
        'r.HandleFunc("/", h7)',
        'r.PathPrefix("/").HandlerFunc(h8)',
    )
    assert findings(analyse(root, {"main.go": source})) == [("shadowed-route", "main.go:12")]


def test_the_root_and_everything_below_it_are_two_patterns(root):
    source = program("net/http", 'http.HandleFunc("GET /", h9)', 'http.HandleFunc("GET /{$}", h10)')
    assert findings(analyse(root, {"main.go": source})) == []


@pytest.mark.parametrize(
    ("version", "path", "written"),
    [("1.21", "/b", '"/b"'), ("1.21.5", "/b/{id}", None), ("1.22", "/b", '"PUT /b"')],
)
def test_an_inserted_pattern_suits_the_module_s_version_of_go(root, version, path, written):
    lines = ("mux := http.NewServeMux()", 'mux.HandleFunc("/a", show)', 'http.ListenAndServe(":80", mux)')
    files = {
        "go.mod": f"module example.com/shop\n\ngo {version}\n",
        "main.go": program("net/http", *lines),
        "openapi.yaml": document("get /a", f"put {path}"),
    }
    analysis = analyse(root, files)
    (missing,) = analysis.drift.missing
    edits = insert_handler(analysis, missing)
    assert f"HandleFunc({written}," in edits[0].text if written else not edits


@pytest.mark.parametrize(("depth", "is_read"), [(6, True), (7, False)])
def test_a_request_is_followed_six_calls_down(depth, is_read, root):
    calls = "".join(f"func f{n}(r *http.Request) {{ f{n + 1}(r) }}\n" for n in range(1, depth))
    code = f"""package main
import "net/http"
{calls}func f{depth}(r *http.Request) {{ r.URL.Query().Get("deep") }}
func handle(w http.ResponseWriter, r *http.Request) {{ f1(r) }}
func main() {{
\thttp.HandleFunc("GET /a", handle)
\thttp.ListenAndServe(":80", nil)
}}
"""
    (endpoint,) = (
        Project(write_files(root, {"go.mod": "module a\ngo 1.22", "main.go": code})).spec().endpoints
    )
    assert [one.name for one in endpoint.parameters] == ["deep"] * is_read
