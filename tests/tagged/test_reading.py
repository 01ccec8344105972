"""Items, tags and coverage, from the files and a Spec alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tagged.shop import item
from unwind_analysis.tagged.conflicts import conflicts_of
from unwind_analysis.tagged.coverage import coverage_of
from unwind_analysis.tagged.reading import read_docs
from unwind_analysis.tagged.seeding import plan_seeds
from unwind_analysis.tagged.tagging import tagging
from unwind_analysis.text import apply_edits
from unwind_model.spec import Spec
from unwind_play.filling.documents import read_doc

A, B = "endpoint:a.py:GET /a", "endpoint:b.py:GET /b"
STUB = item(A, "> Scanned: Open to anyone.")


def docs_of(text):
    return read_docs({"layers/a.md": text if isinstance(text, bytes) else text.encode()})


def spec_of(*ids, **more):
    parts = ((one, *one.split(":", 2)[2].split(" ", 1)) for one in ids)
    return Spec(endpoints=[{"id": one, "method": verb, "path": path, **more} for one, verb, path in parts])


@pytest.mark.parametrize(
    "written",
    [
        "\n\n[DON'T] Nobody calls it.",
        "\n\n[DONT]: Nobody calls it.",
        "\n\n**[don\u2019t]** \u2014 Nobody\ncalls it.",
        "\n\n- \\[DON'T\\] Nobody calls it.",
        "\n\nNobody calls it. [DO NOT]",
        "\n\n[DON'T]\n\nNobody calls it.",
        "\n[DON'T] Nobody calls it.",
        "\n> [DON'T] Nobody calls it.",
        "\n\n### Why [DON'T]\n\nNobody calls it.",
        "\n\n`[MUST]` and [MUST](x.md) are no tags.\n\n```\n[MUST] nor this\n```\n\n[DONT] Nobody calls it.",
    ],
)
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_a_tag_is_read_however_it_is_spelled(written, newline, encoding):
    (found,) = docs_of((STUB + written).replace("\n", newline).encode(encoding)).items
    assert (found.id, found.line, found.priority, found.rationale) == (A, 3, "DONT", "Nobody calls it.")


@pytest.mark.parametrize(
    "written", ["", "[MUST]", "[MUST] TODO", "<!-- later -->", "> Scanned: More\n> facts."]
)
def test_a_stub_without_words_is_not_documented(written):
    docs = docs_of(f"{STUB}\n\n{written}\n\n# Another part\n\nIts text.\n")
    assert docs.items[0].priority is None
    assert coverage_of(spec_of(A), docs) == ([], [A], [], [], [A])


@pytest.mark.parametrize(
    ("text", "priorities"),
    [
        (f"## Both [SHOULD]\n<!-- unwind: {A} -->\n<!--unwind:{B}-->\nWhy.", ["SHOULD", "SHOULD"]),
        (f"- [MUST] One <!-- unwind: {A} -->\n- [DONT] Two <!-- unwind: {B} -->", ["MUST", "DONT"]),
        (f"# All\n<!-- unwind: {A} -->\n[MUST] One\n\n<!-- unwind: {B} -->\n[DONT] Two", ["MUST", "DONT"]),
        (
            f"## A <!-- unwind: {A} -->\n### B\n[DONT] Two\n<!-- unwind: {B} -->\n### C\n[MUST] 1",
            ["MUST", "DONT"],
        ),
        (f"{STUB}\n\n[MUST] One\n\n[DONT] Two\n\n```\n<!-- unwind: {B} -->\n```", [None]),
    ],
)
def test_each_anchor_gets_its_own_text(text, priorities):
    assert [one.priority for one in docs_of(text).items] == priorities


def test_long_runs_of_padding_are_read_at_once():
    (found,) = docs_of(f"<!-- unwind: a{' ' * 200_000}b -->\n[MUST] a {'- ' * 100_000}b").items
    assert (len(found.id), len(found.rationale)) == (200_002, 200_003)


def test_coverage_follows_aliases_and_keeps_to_the_ids_given():
    old, gone = "endpoint:old.py:GET /a", "endpoint:b.py:GET /gone"
    spec = Spec(endpoints=[*spec_of(A, aliases=[old]).endpoints, *spec_of(B).endpoints])
    docs = docs_of("\n\n".join([item(old, "Words."), item(gone, "Words.")]))
    assert coverage_of(spec, docs) == ([A], [B], [gone], [], [])
    assert coverage_of(spec, docs, {A}) == ([A], [], [], [], [])
    assert coverage_of(spec, docs, {B}).stale == [gone]


def test_only_tagged_docs_are_read_and_a_damaged_one_is_a_problem():
    paths = ("layers/x/a.md", "slices/s/docs/a.md", "report/a.md", "slices/s/a.md", "layers/a.txt")
    docs = read_docs(dict.fromkeys(paths, STUB.encode()) | {"layers/b.md": b"\0\0\0"})
    assert [one.path for one in docs.items] == list(paths[:2])
    assert docs.problems == (("layers/b.md", "is binary, or UTF-16 without a byte order mark"),)


@pytest.mark.parametrize(
    ("said", "tags", "kept"),
    [
        ({}, ["SHOULD"], None),
        ({"priority": "DONT"}, ["SHOULD"], ("DONT", "saved")),
        ({"verdict": {"decision": "keep"}}, ["SHOULD"], None),
        ({"verdict": {"decision": "keep"}}, ["DONT"], ("the verdict keep", "saved")),
        ({"verdict": {"decision": "drop"}}, ["MUST"], ("the verdict drop", "saved")),
        ({"priority": "DONT", "tag": {"priority": "DONT", "sets": ["priority"]}}, ["MUST"], None),
        ({"verdict": {"decision": "keep", "retags": True}}, ["SHOULD"], ("MUST", "saved")),
        ({}, ["MUST", "DONT"], ("MUST", "docs")),
    ],
)
def test_a_conflict_has_both_sides(said, tags, kept):
    docs = docs_of("\n\n".join(item(A, f"[{one}] Why.") for one in tags))
    found = [(one.kept[:2], one.dropped[:2]) for one in conflicts_of(spec_of(A, **said), docs)]
    assert found == ([(kept, (tags[-1], "docs"))] if kept else [])


@pytest.mark.parametrize(
    "text",
    [
        STUB,
        f"{STUB}\r\n## Next",
        f"{STUB}\n\n[must] Old.",
        f"- One <!-- unwind: {A} -->\n- Two",
        item(A) + "\nText",
    ],
)
def test_setting_a_priority_leaves_the_cursor_at_the_rationale(text):
    docs = docs_of(text)
    edits, cursor = tagging(docs.items[0], docs.pages[0].text, "DONT")
    (after,) = docs_of(apply_edits(docs.pages[0].text, edits).replace(cursor, cursor, "Why").data).items
    assert (after.priority, after.rationale[:3]) == ("DONT", "Why")


PIECES = st.sampled_from(
    ["a", "/", "{b}", "-->", "--!>", "<!--", "`", "[MUST]", "&#10;", "\n", "*", " #", "é", "_"]
)


@settings(max_examples=60)
@given(st.lists(st.lists(PIECES, max_size=5).map("".join), min_size=1, max_size=4, unique=True))
def test_any_path_survives_its_stub(paths):
    ids = [f"endpoint:a.py:GET /x/{one}" for one in paths]
    spec = spec_of(*ids, conditions=paths, handler={"name": paths[0]})
    docs = read_docs({one.path: one.text.encode() for one in plan_seeds(spec, read_docs({})).additions})
    assert sorted(one.id for one in docs.items) == sorted(ids)
    assert not any(one.is_documented or one.tags for one in docs.items)
    assert plan_seeds(spec, docs).additions == []


def test_play_finds_the_section_of_each_stub(tmp_path):
    ids = [A, f"{A}/", f"{A}/{{id}}", f"{A}/id", f"{A}/__x__"]
    (addition,) = plan_seeds(spec_of(*ids), read_docs({})).additions
    (tmp_path / "layers").mkdir()
    (tmp_path / "layers/a.md").write_text(addition.text)
    for one in docs_of(addition.text).items:
        assert [own.id for own in docs_of(read_doc(one.doc_ref, [tmp_path])).items] == [one.id]
