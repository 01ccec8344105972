"""Properties of the readers that we wrote: hole markers, Prisma, path templates and the OpenAPI patcher."""

import json
import re
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.test_drafts import patched, read
from unwind_analysis.drift.drafts import UnpatchableError
from unwind_analysis.drift.tree import TreeError, data_of, parse_tree
from unwind_analysis.exchanges.ruby.rails.request import _APPLICATION
from unwind_analysis.frameworks import node_paths
from unwind_analysis.frameworks.django import paths as django
from unwind_analysis.frameworks.express_paths import express_paths, regex_path
from unwind_analysis.frameworks.flask.rules import rule_paths
from unwind_analysis.frameworks.go import paths as go
from unwind_analysis.frameworks.nestjs.paths import nest_paths
from unwind_analysis.frameworks.rails import paths as rails
from unwind_analysis.frameworks.spring.paths import spring_path
from unwind_analysis.limits import MAX_PATH_VARIANTS
from unwind_analysis.orms.javascript.prisma import parsing as prisma
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import Variant
from unwind_analysis.text import Text
from unwind_play.holes import END, START, find_holes, opening_marker

WORD = st.text("abc", min_size=1, max_size=3)
# Each framework's reader, and how it spells a parameter.
SYNTAXES = {
    "express": (express_paths, ":%s"),
    "hono": (node_paths.hono_paths, ":%s"),
    "fastify": (node_paths.fastify_paths, ":%s"),
    "nestjs": (nest_paths, ":%s"),
    "flask": (rule_paths, "<int:%s>"),
    "django": (lambda path: django.route_paths(path, {}), "<%s>"),
    "django regex": (lambda path: django.regex_paths(f"^{path}$"), "(?P<%s>[^/]+)"),
    "chi": (go.braces, "{%s:[0-9]{2}}"),
    "gin": (go.colons, ":%s"),
    "spring": (lambda path: [spring_path(path)], "{%s}"),
    "rails": (lambda path: list(map(Variant, rails.variants(path))), ":%s"),
}


def soup(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=25).map("".join)


def holes_in(source):
    return find_holes("a.ts", Text.of(source))


@given(st.lists(st.text(min_size=1), max_size=4, unique=True), st.text(), st.sampled_from(["\n", "\r\n"]))
def test_markers_read_back_as_they_were_written(ids, doc, newline):
    lines = [line for one in ids for line in (opening_marker("//", id=one, doc=doc), "f();", f"// {END}")]
    found = holes_in(newline.join(lines))
    assert [hole.attributes for hole in found.holes] == [{"id": one, "doc": doc} for one in ids]
    assert not found.diagnostics


@given(soup(f"\n// {START} id=", f"\n// {END}\n", f"\n// {START}", *'ab "\\=`é\r', '"\\ud800"', "/*"))
def test_holes_never_overlap_and_each_opening_marker_is_a_hole_or_a_finding(source):
    found = holes_in(source)
    offsets = [
        n for one in found.holes for n in (one.whole.start, one.body.start, one.body.end, one.whole.end)
    ]
    assert offsets == sorted(offsets) and len({one.id.encode() for one in found.holes}) == len(found.holes)
    if "`" not in source and '"' not in source:
        places = {one.marker for one in found.holes} | {one.span for one in found.diagnostics}
        assert len(places) >= len(re.findall(rf"\n// {START}(?![\w-])", source))


FIELDS = st.dictionaries(
    WORD, st.tuples(WORD, st.sampled_from(["", "?", "[]"]), st.text(min_size=1)), max_size=3
)
GAPS = st.sampled_from(["\n", "\r\n", ' // } "\n', "\n/* model X {\n */\n", "\n\n\t"])
PRISMA_SOUP = soup("model A {", "\nenum B {", "@@id", "@a", "a", "1", "//", "/*", "*/", *'{}()[]"\\,:? \n\r')


def prisma_model(name, fields, gap="\n"):
    lines = (f"{key} {kind}{mark} @map({json.dumps(to)})" for key, (kind, mark, to) in fields.items())
    return gap.join([f"model {name} {{", *lines, "}", ""])


def prisma_fields(block):
    return {one.name: (one.type, one.modifier, one.stored_name) for one in block.members}


@given(st.dictionaries(WORD, FIELDS, max_size=3), GAPS)
def test_a_prisma_schema_reads_back_with_its_positions(models, gap):
    text = "".join(prisma_model(name, fields, gap) for name, fields in models.items()).encode()
    blocks = prisma.parse("a.prisma", text)
    assert {one.name: prisma_fields(one) for one in blocks} == models
    named = [one for block in blocks for one in (block, *block.members)]
    assert all(text.startswith(one.name.encode(), one.at.ordinal) for one in named)
    assert not prisma.is_malformed(text)


@given(PRISMA_SOUP, FIELDS)
def test_junk_in_a_prisma_schema_does_not_cost_the_next_model(junk, fields):
    text = f"{junk}\n// */\n{prisma_model('Next', fields)}".encode()
    assert prisma_fields(prisma.parse("a.prisma", text)[-1]) == fields


def test_half_a_surrogate_pair_in_a_marker_is_malformed():
    found = holes_in(f'// {START} id="\\ud800"\n// {END}')
    assert [one.code for one in found.diagnostics] == ["malformed-hole"]


def test_a_prisma_comment_that_is_not_closed_is_half_typed():
    assert prisma.is_malformed(b"model A {\n id Int\n}\n/* model B {}\n")


@given(st.dictionaries(WORD, st.booleans(), min_size=1, max_size=4))
def test_every_framework_s_spelling_of_a_path_gives_one_template(segments):
    def spelled(parameter):
        return "".join(f"/{parameter % name if is_open else name}" for name, is_open in segments.items())

    for name, (reader, parameter) in SYNTAXES.items():
        assert [one.template for one in reader(spelled(parameter))] == [spelled("{%s}")], name


@given(soup(*"/a:*?+.|^$\\(){}[]<>", "(?P<a>", "(?:", ":id", "{a}", "<int:", ".*", "é", "\n"))
def test_any_path_gives_a_few_templates_or_a_reason(path):
    for name, (reader, _) in SYNTAXES.items():
        try:
            assert 0 < len(reader(path)) <= MAX_PATH_VARIANTS, name
        except ValueError as refusal:
            assert re.search(r"\bits?\b", str(refusal)), name
    assert regex_path(path) is None or path.startswith("^") or "*" in regex_path(path)


@given(soup("/", "a", "b", "{x}", "{x2}", "{*x}"), st.lists(soup(*"ab/"), max_size=5))
def test_a_template_matches_what_its_regular_expression_does(template, paths):
    pattern = re.sub(r"\{x2?\}", "[^/]+", template.rstrip("/").replace("{*x}", ".*"))
    for path in paths:
        path = path[:8]
        assert templates.matches(template, path) == bool(re.fullmatch(pattern, path.rstrip("/")))
    renamed = templates.with_unique_names(template)
    assert templates.shape(renamed) == templates.shape(template)
    assert len(templates.parameter_names(renamed)) == template.count("{")


DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | soup(*"-:#'\" \n|&*a"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=6,
)


@given(DATA, DATA, st.sampled_from(["# top\nk: 1 # own\nv: 0\n# end\n", '{"k": 1, "v": 0}']))
def test_any_value_is_patched_in_and_then_replaced_and_nothing_else_moves(first, second, source):
    name, kept = "a.json" if source[0] == "{" else "a.yaml", source[: source.index("v")]
    for value in (first, second):
        source = patched(source, lambda data, value=value: data.update(v=value), name)
        tree = parse_tree(name, Text.of(source))
        assert data_of(tree.root) == {"k": 1, "v": value} and source.startswith(kept)


@given(
    soup(
        "a: ", "b:\n  ", "- ", "\n", "\n  ", "x", "&r ", "*r", "<<: ", "# c", "|", "? ", "!t ", *"[]{},'\"\t"
    )
)
def test_any_document_is_patched_rightly_or_refused(junk):
    with suppress(TreeError, UnpatchableError):
        source = f"k: 1\nv: {junk}"
        before = read(source)
        assert read(patched(source, lambda data: data.update(new=[2]))) == {**before, "new": [2]}


def lines_run(work):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


GROWING = {
    "holes": lambda n: holes_in("".join(f"// {START} id={k}\n// {END}\n" for k in range(n))),
    "attributes": lambda n: holes_in(f"// {START} {'id=a ' * n}\n// {END}\n"),
    "prisma": lambda n: prisma.parse("", b"model A {\n@@id([" + b"a(b: [1]),\n" * n + b"])\n}"),
    "repeated names": lambda n: templates.with_unique_names("/{a}" * n),
    "matching": lambda n: templates.matches("{*a}{b}{c}", "a" * n),
    "patching": lambda n: patched(
        "".join(f"k{k}: {{a: 1}}\n" for k in range(n)),
        lambda data: [one.update(b=2) for one in data.values()],
    ),
} | {name: lambda n, own=own: own[0](f"/{own[1] % 'a'}" * n) for name, own in SYNTAXES.items()}


@pytest.mark.parametrize("name", GROWING)
def test_work_grows_no_faster_than_the_input(name):
    GROWING[name](1)
    assert lines_run(lambda: GROWING[name](120)) < 4.5 * lines_run(lambda: GROWING[name](30))


def test_openers_without_an_end_are_passed_once():
    """A regular expression's work cannot be counted. One that searched anew each time would never finish."""
    assert prisma.parse("", b"/* a\n" * 200_000) == prisma.parse("", b'"' + b'\\"' * 200_000) == []
    assert not _APPLICATION.search(b"module A\n" + b"# # #\n" * 100 + b"end")
