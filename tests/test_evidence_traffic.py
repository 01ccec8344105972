"""Recorded traffic raises confidence or flags a contradiction, and leaves none of its values behind."""

import base64
import gc
import gzip
import json

import pytest

from tests.support import catalog_of, write_files
from unwind_analysis.compile import compile_spec
from unwind_analysis.evidence.store import EVIDENCE_FOLDER
from unwind_analysis.evidence.traffic.reducing import Choice
from unwind_analysis.review.queue import Review
from unwind_server.cli.errors import UsageError
from unwind_server.cli.evidence import add_traffic, list_evidence, remove_evidence
from unwind_server.cli.spec import export_spec

APP = """
    const express = require("express");
    const { z } = require("zod");
    const app = express();
    const Order = z.object({ note: z.string(), labels: z.record(z.string()) });
    app.get("/orders", (req, res) => res.json({ page: req.query.page, count: 1 }));
    app.post("/orders/:id", (req, res) => {
      const order = Order.parse(req.body);
      res.status(201).json({ id: 1, labels: order.labels });
    });
"""
SECRET = "s3cr3t"


def entry(method, url, status, sent=None, answer=None):
    pairs = [{"name": name, "value": SECRET} for name in ("Authorization", f"X-{SECRET}")]
    request = {"method": method, "url": url, "headers": pairs, "cookies": pairs}
    request |= {"postData": {"mimeType": "application/json", "text": json.dumps(sent)}} if sent else {}
    text = base64.b64encode(json.dumps(answer).encode()).decode() if answer else ""
    content = {"mimeType": "application/json", "encoding": "base64", "text": text}
    return {"request": request, "response": {"status": status, "headers": pairs, "content": content}}


def har(*entries):
    return json.dumps({"log": {"version": "1.2", "entries": entries}}).encode()


def spans(*requests, service="shop"):
    def listed(attributes):
        return [
            {"key": key, "value": {"intValue" if "status" in key else "stringValue": str(value)}}
            for key, value in attributes.items()
        ]

    found = [{"name": SECRET, "kind": 2, "attributes": listed(one)} for one in requests]
    group = {"resource": {"attributes": listed({"service.name": service})}, "scopeSpans": [{"spans": found}]}
    return json.dumps({"resourceSpans": [group]}).encode()


LISTING = entry("GET", "http://localhost:3000/orders?page=2", 200, answer={"page": "2", "count": 3})


@pytest.fixture
def add(root):
    write_files(root, {"app.js": APP})

    def run(data, name=None, **choice):
        file = write_files(root.parent, {f"{SECRET}.har": data}) / f"{SECRET}.har"
        add_traffic(file, root, name, Choice(**choice))

    yield run
    # A command turns the collector off.
    gc.unfreeze()
    gc.enable()


def endpoints(root):
    return {one["method"]: one for one in compile_spec(catalog_of(root), []).to_data()["endpoints"]}


def test_no_value_and_no_unknown_name_is_stored(add, root):
    labelled = {"labels": {SECRET: SECRET}, SECRET: {SECRET: 73519}}
    origin = f"https://{SECRET}:{SECRET}@{SECRET}.example"
    add(
        har(
            entry("GET", f"{origin}/orders?page={SECRET}&{SECRET}=1&a[{SECRET}]=1#{SECRET}", 200),
            entry(
                "POST",
                f"{origin}/orders/{SECRET}",
                201,
                {"note": SECRET} | labelled,
                {"id": 73519} | labelled,
            ),
            entry("GET", f"{origin}/{SECRET}/{SECRET}", 404),
            entry(SECRET, f"{origin}/orders", SECRET),
        )
    )
    request = {"http.method": "POST", "http.target": f"/orders/{SECRET}?{SECRET}", "http.status_code": 201}
    add(spans(request | {"db.statement": SECRET, SECRET: SECRET}, service=SECRET))
    export_spec(root, root / "docs/unwind/spec.json", as_json=True, force=False, with_operations=False)
    written = {str(one.relative_to(root)): one.read_text() for one in root.glob("docs/**/*.json")}
    assert len(written) == 3
    assert SECRET not in str(written).lower()
    assert "73519" not in str([text for name, text in written.items() if "evidence" in name])


def test_traffic_raises_what_it_shows_and_adds_nothing(add, root):
    before = endpoints(root)
    add(gzip.compress(har(LISTING, entry("GET", "http://localhost:3000/orders?page=1&more=1", 200))), "dev")
    after = endpoints(root)
    (page,) = after["GET"]["parameters"]
    assert before["GET"]["parameters"][0]["confidence"] < 0.4 < 0.8 <= page["confidence"] < 0.95
    assert page["witnesses"] == [{"kind": "har", "file": f"{EVIDENCE_FOLDER}/dev.json"}]
    marks = [one["GET"]["responses"]["200"]["properties"]["count"]["x-unwind"] for one in (before, after)]
    assert marks[0]["confidence"] < marks[1]["confidence"]
    assert (after["GET"]["conflicts"], after["POST"]) == ([], before["POST"])


def test_a_contradiction_is_flagged_and_the_code_is_kept(add, root, capsys):
    before = endpoints(root)["POST"]["responses"]
    url, sent = "http://localhost/orders/7", {"labels": {}}
    add(har(entry("POST", url, 201, sent, {"id": "a", "labels": {}, "more": 1}), entry("POST", url, 409)))
    after = endpoints(root)["POST"]
    assert {one["subject"]: one["dropped"]["claim"] for one in after["conflicts"]} == {
        "body.note": "absent",
        "response 201": "sent with more",
        "response 201.id": "string",
        "response 409": "sent",
    }
    assert after["responses"].keys() == before.keys()
    assert after["responses"]["201"]["properties"].keys() == {"id", "labels"}
    assert "POST /orders/{id}: body.note is required by validator, but absent in" in capsys.readouterr().out
    titles = [one.item.title for one in Review(catalog_of(root), None).entries()]
    assert "POST /orders/{id} response 409 contradiction" in titles


def test_a_test_is_weaker_than_traffic(add, root):
    test = 'it("lists", () => request(app).get("/orders?page=1").expect(200));\n'
    write_files(root, {"app.test.js": test + test.replace("200", "418")})
    found = endpoints(root)["GET"]
    assert found["testedBy"][0] == {"name": "lists", "file": "app.test.js", "line": 1, "status": "200"}
    assert 0.4 < found["parameters"][0]["confidence"] < 0.8
    assert [one["subject"] for one in found["conflicts"]] == ["response 418"]


def test_a_saved_spec_forgets_a_removed_recording(add, root):
    saved = root / "docs/unwind/spec.json"
    add(har(LISTING, entry("GET", "http://localhost:3000/orders", 418)), "dev")
    export_spec(root, saved, as_json=True, force=False, with_operations=False)
    assert "dev.json" in saved.read_text()
    remove_evidence("dev", root)
    export_spec(root, saved, as_json=True, force=False, with_operations=False)
    assert "dev.json" not in saved.read_text()


def test_only_the_projects_own_requests_count(add, capsys):
    stable = {"http.request.method": "GET", "url.path": "/v1/orders", "http.response.status_code": 200}
    add(spans(stable) + b"\n" + spans(stable, service="other"), "a", hosts=("shop",), prefix="/v1")
    others = (entry("GET", url, 200) for url in ("https://b.example/orders", "http://localhost:3000/a.css"))
    add(har(LISTING, *others), "b")
    assert capsys.readouterr().out.splitlines() == [
        "Added a: 1 request to 1 endpoint; left out 1 to other hosts",
        "Added b: 1 request to 1 endpoint; left out 1 to other hosts, 1 for static files",
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" ", "is empty"),
        (har(LISTING)[:-9], "is not JSON at line 1"),
        (b"[" * 100_000, "too large"),
        (b'{"paths": {}}', "is neither a HAR file"),
        (b'{"log": {"entries": [7]}}', "in entry 1"),
        (gzip.compress(har(LISTING))[:40], "damaged gzip"),
        (har(entry("GET", "http://localhost/none", 200)), "1 that match no endpoint"),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_bad_input_names_its_cause_and_stores_nothing(add, root, data, cause):
    with pytest.raises(UsageError, match=f"har .*{cause}"):
        add(data)
    assert not (root / "docs").exists()


def test_a_file_that_is_not_understood_is_left_alone(add, root, capsys):
    write_files(root / EVIDENCE_FOLDER, {"later.json": '{"evidenceVersion": 2}', "mine.json": "[]"})
    for attempt in (lambda: add(har(LISTING), "mine"), lambda: remove_evidence("later", root)):
        with pytest.raises(UsageError):
            attempt()
    with pytest.raises(UsageError, match="cannot name a recording"):
        add(har(LISTING), "../out")
    list_evidence(root)
    assert "later: not used, as it has the format 2" in capsys.readouterr().out
    assert "witnesses" not in endpoints(root)["GET"]
