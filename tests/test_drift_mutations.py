"""A short form of `benchmarks/drift`, and a small case of each kind of fault that it guards against."""

import json

import pytest

from benchmarks.drift import round_trips
from benchmarks.drift.application import EXPORT, Application
from benchmarks.drift.mutations import KINDS
from benchmarks.drift.source import Source, copy_of, differs_only_where_changed, to_yaml
from benchmarks.drift.trials import Subject
from tests.support import write_files
from unwind_analysis.fixing import edits_of
from unwind_analysis.text import Text, apply_edits

APIARY = """
    from typing import Literal
    from fastapi import Depends, FastAPI, HTTPException, Query
    from fastapi.security import HTTPBearer
    from pydantic import BaseModel, Field

    app = FastAPI()
    guarded = [Depends(HTTPBearer())]

    class NewHive(BaseModel):
        name: str = Field(min_length=2, max_length=40)
        kind: Literal["warre", "dadant"]
        frames: int | None = Field(None, gt=0)

    class Hive(BaseModel):
        id: int
        name: str
        queen: str | None

    @app.get("/api/hives")
    def hives(limit: int = Query(10, le=50), yard: str | None = None) -> list[Hive]: ...

    @app.post("/api/hives", status_code=201, dependencies=guarded)
    def add(hive: NewHive) -> Hive: ...

    @app.get("/api/hives/{id}")
    def hive(id: int) -> Hive:
        raise HTTPException(404)
"""
LAMPS = """
    package main

    import "github.com/gin-gonic/gin"

    type Lamp struct {
        Name  string `json:"name" binding:"required"`
        Room  string `json:"room" binding:"required"`
        Shade string `json:"shade" binding:"required"`
        Watts int    `json:"watts"`
    }

    type Search struct {
        Near []Lamp `form:"near"`
    }

    func save(c *gin.Context) {
        var lamp Lamp
        if c.ShouldBindJSON(&lamp) != nil {
            c.Status(500)
            return
        }
        c.Status(204)
    }

    func main() {
        r := gin.New()
        r.POST("/lamps", save)
        r.PUT("/lamps", save)
        r.PATCH("/lamps", save)
        r.GET("/lamps", func(c *gin.Context) {
            var search Search
            c.ShouldBindQuery(&search)
            c.JSON(200, Lamp{})
        })
        r.Run()
    }
"""


@pytest.fixture(scope="module")
def apiary(tmp_path_factory):
    return Application("apiary", write_files(tmp_path_factory.mktemp("apiary"), {"main.py": APIARY}))


@pytest.fixture(scope="module")
def lamps(tmp_path_factory):
    files = {"main.go": LAMPS, "go.mod": "module lamps\nrequire github.com/gin-gonic/gin v1.10.0\n"}
    return Application("lamps", write_files(tmp_path_factory.mktemp("lamps"), files))


def said(application, document):
    found = (one.diagnostic for one in application.findings({EXPORT: to_yaml(document)}))
    return sorted(f"{one.severity} {one.code} {one.subject}" for one in found)


def mended(application, document):
    """Apply the fix of the only finding."""
    text = to_yaml(document)
    (finding,) = application.findings({EXPORT: text})
    return Source(apply_edits(Text.of(text), edits_of([finding.fix])).data.decode()).data


def body_of(document):
    schema = document["paths"]["/lamps"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    return document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]


def test_each_kind_of_change_is_found_and_mended(apiary):
    trials = list(Subject(apiary, EXPORT, to_yaml(apiary.plain_export()), seed=1).mutate(each=1))
    assert [one.kind for one in trials] == [one.name for one in KINDS]
    assert [one for one in trials if not one.is_faultless] == []


def test_no_respelling_changes_the_findings(apiary):
    respelled = list(Subject(apiary, "openapi.json", json.dumps(apiary.plain_export()), seed=1).respell())
    assert len(respelled) > 20
    assert [one for one in respelled if one.changes] == []


def test_what_unwind_writes_is_valid_and_has_no_drift(lamps):
    trips = [*round_trips.exports(lamps), *round_trips.from_nothing(lamps)]
    assert [(one.operations, one.faults) for one in trips] == [(4, [])] * 4


@pytest.mark.parametrize(
    ("after", "is_clean"),
    [
        ("a: 1  # why\nb:\n  - x\n  - y\nc: 'z'\n", True),
        ("a: 1  # why\nb:\n  - x\n", True),
        ("a: 1\nb:\n  - x\n  - y\nc: 'z'\n", False),
        ("a: 1  # why\nb:\n  - x\n  - y\nc: z\n", False),
        ("a: 1  # why\nc: 'z'\nb:\n  - x\n  - y\n", False),
    ],
)
def test_the_judge_of_fixes_sees_a_lost_comment_quote_or_order(after, is_clean):
    before = Source("a: 1  # why\nb:\n  - x\nc: 'z'\n")
    assert differs_only_where_changed(before, Source(after)) == is_clean


def test_a_rename_is_told_wherever_the_field_stands(apiary):
    document = apiary.plain_export()
    hive = document["components"]["schemas"]["Hive"]
    hive["properties"]["label"] = hive["properties"].pop("name")
    hive["required"] = ["id", "label", "queen"]
    assert said(apiary, document) == ["warning renamed-field Hive.label"]
    hive["properties"]["number"] = hive["properties"].pop("id")
    assert said(apiary, document) == ["warning renamed-field Hive.label", "warning renamed-field Hive.number"]


def test_properties_that_share_a_schema_by_alias_are_told_apart(apiary):
    document, shared = apiary.plain_export(), {"type": "boolean"}
    for name in ("Hive", "NewHive"):
        document["components"]["schemas"][name]["properties"]["old"] = shared
    assert said(apiary, document) == ["warning missing-field Hive.old", "warning missing-field NewHive.old"]


def test_a_mended_type_brings_its_limits(apiary):
    for name in ("name", "kind"):
        document = apiary.plain_export()
        document["components"]["schemas"]["NewHive"]["properties"][name] = {"type": "number"}
        assert said(apiary, mended(apiary, document)) == []


def test_an_added_field_is_required_if_it_always_comes(apiary):
    document = apiary.plain_export()
    hive = document["components"]["schemas"]["Hive"]
    del hive["properties"]["id"]
    hive["required"].remove("id")
    assert "id" in mended(apiary, document)["components"]["schemas"]["Hive"]["required"]


def test_not_empty_is_asked_for_only_where_the_document_usually_says_it(lamps):
    document = lamps.plain_export()
    properties = body_of(document)["properties"]
    del properties["name"]["minLength"]
    assert [one.split()[:2] for one in said(lamps, document)] == [["info", "bound-mismatch"]]
    del properties["room"]["minLength"]
    assert said(lamps, document) == []


def test_a_fault_is_asked_for_only_where_the_document_usually_lists_it(lamps):
    document = lamps.plain_export()
    del document["paths"]["/lamps"]["post"]["responses"]["500"]
    assert said(lamps, document) == ["info undocumented-status POST /lamps response 500"]
    del document["paths"]["/lamps"]["put"]["responses"]["500"]
    assert said(lamps, document) == []


def test_what_only_a_type_leaves_open_is_a_note(lamps):
    document = lamps.plain_export()
    stricter, looser = copy_of(document), copy_of(document)
    body_of(stricter)["required"].append("watts")
    body_of(looser)["properties"]["watts"]["type"] = ["integer", "null"]
    assert [one.split()[:2] for one in said(lamps, stricter)] == [["info", "required-mismatch"]]
    assert [one.split()[:2] for one in said(lamps, looser)] == [["info", "nullable-mismatch"]]


def test_the_export_of_a_service_with_only_common_paths_is_paired_with_it(tmp_path):
    head = "from fastapi import FastAPI\napp = FastAPI()\n"
    files = {
        "site/main.py": head + '@app.get("/health")\ndef a() -> bool: ...\n@app.get("/bees")\ndef b(): ...\n',
        "worker/main.py": head + '@app.get("/health")\ndef a() -> dict: ...\n',
    }
    files |= {f"{name}/pyproject.toml": f'[project]\nname = "{name}"\n' for name in ("site", "worker")}
    trips = round_trips.exports(Application("both", write_files(tmp_path, files)))
    assert [(one.name, one.faults) for one in trips] == [("merged", []), ("site", []), ("worker", [])]
