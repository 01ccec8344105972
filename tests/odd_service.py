"""A service with what real Specs have only now and then, whose programs have every construct."""

from tests.rebuilt_shop import fill_hole, unwind
from tests.support import ROOT
from unwind_analysis.saved.reading import read_saved_file
from unwind_play import programs as p
from unwind_play.design.building import design_of
from unwind_play.design.names import SpecText, name_of
from unwind_play.design.nodes import Shape
from unwind_play.kits.loading import load_kit

ODD_SPEC = ROOT / "tests" / "kits" / "odd_spec.yaml"


def local(name):
    return p.Local(name_of(name, "value"))


def programs_for(design):
    """Return programs by their gaps."""
    notes = next(one for one in design.tables if one.stored == "notes")
    column = {one.field: one for one in notes.columns}
    models = {one.name: one for one in design.models}
    routes = {f"{one.method} {one.path}": one for one in design.routes}
    weigh, twice = design.operations
    rules = design.services[0].name

    def inputs(route):
        members = models[route.body.shape.model].properties if route.body else ()
        listed = {**route.parameters, "body": members}
        return {one.key: p.Input(place, one) for place, own in listed.items() for one in own}

    def note(row):
        cells = {key: p.Cell(row, column[key]) for key in ("id", "title", "state", "price", "seen", "tags")}
        for key in ("price", "seen"):
            cells[key] = p.Convert(cells[key], column[key].type, is_to_wire=True, may_be_null=True)
        return p.Record(tuple(cells.items()), name_of("Note", "model"))

    def listing(sent):
        rows, row, total = local("query"), local("row"), local("total")
        where = (p.Match(column["state"], sent["state"], is_optional=True),)
        ids = p.Binary("coalesce", sent["ids"], p.Items((p.Constant(1),)))
        is_asked = p.Binary("or", sent["X-Verbose"], p.Binary("==", sent["theme"], p.Constant("dark")))
        yield p.Count(total, notes, where)
        yield p.If(
            p.Binary("and", is_asked, p.Not(p.Binary("in", total, ids))),
            (p.Fail(418, SpecText('It\'s "not" */ unwind-hole: that many')),),
        )
        yield p.FindAll(rows, notes, where, sent["limit"], p.Constant(0), (p.Order(column["title"], True),))
        yield p.Respond(200, p.Each(rows, row, note(row)))

    def replacing(sent):
        old, new = local("old"), local("saved")
        title = p.Builtin("lower", (p.Builtin("trim", (sent["title"],)),))
        where = (p.Match(column["title"], title),)
        values = (
            p.Assignment(column["state"], sent["state"], sent["state"]),
            p.Assignment(
                column["price"], p.Convert(sent["price"], "decimal", may_be_null=True), sent["price"]
            ),
            p.Assignment(column["seen"], p.Convert(sent["seen"], "datetime", may_be_null=True), sent["seen"]),
        )
        tags = p.Items((p.Convert(p.Caller(SpecText("user name")), "string"),))
        given = (p.Assignment(column["title"], title), p.Assignment(column["tags"], tags))
        yield p.Find(old, notes, where)
        yield p.If(p.IsNull(old), (p.Create(None, notes, given),), (p.Let(None, p.Builtin("uuid")),))
        yield p.Update(new, notes, where, values)
        gone = p.If(p.IsNull(new), (p.Fail(409, SpecText("It is gone")),))
        yield p.If(p.IsNull(new), (gone, p.Respond(200, note(new))))
        seen = p.Cell(new, column["seen"])
        is_ahead = p.Binary("and", p.Not(p.IsNull(seen)), p.Binary(">", seen, p.Builtin("now")))
        yield p.If(is_ahead, (p.Delete(None, notes, ()), p.Fail(409, SpecText("That is yet to come"))))
        yield p.Respond(200, note(new))

    def uploading(sent):
        weight = p.Invoke(rules, twice, (p.Constant("abc"),))
        most = p.Builtin("max", (p.Binary("%", sent["copies"], p.Constant(7)), p.Constant(-1)))
        extra = p.Choose(p.Binary("coalesce", sent["public"], p.Constant(False)), most, p.Constant(0))
        yield p.Respond(201, p.Binary("+", p.Conform(weight, Shape("integer")), extra))

    def page(sent):
        yield p.Respond(200, p.Builtin("concat", (sent["format"], p.Constant(":"), sent["name"])))

    bodies = {
        "GET /notes": listing,
        "PUT /notes/{title}": replacing,
        "POST /uploads": uploading,
        "GET /pages/{name}.{format}": page,
        "GET /static/{wildcard}": lambda sent: [p.Respond(200, sent["wildcard"])],
        "HEAD /hook/health": lambda _: [p.Respond(204)],
        "SEARCH /trees/": lambda sent: [p.Respond(200, p.Record((("label", sent["label"]),)))],
    }
    found = {
        routes[title].gap: p.Program(tuple(body(inputs(routes[title]))), "steps", body is replacing)
        for title, body in bodies.items()
    }
    product = p.Binary("*", p.Builtin("len", (local("text"),)), local("factor"))
    doubled = p.Invoke(rules, weigh, (local("text"), p.Constant(2)))
    return found | {
        weigh.gap: p.Program((p.Return(product),), "steps"),
        twice.gap: p.Program((p.Let(local("weigh"), doubled), p.Return(local("weigh"))), "steps"),
    }


def build_odd_service(target, profile):
    kit = load_kit("hono-drizzle-zod", profile=profile)
    design = design_of(read_saved_file(ODD_SPEC).spec, None, kit.reserved)
    options = ["--no-fill", *(["--profile", profile] if profile else [])]
    unwind("play", "generate", "--spec", ODD_SPEC, "--kit", kit.name, "--target", target, *options)
    files = {one: one.read_text() for one in target.glob("src/**/*.ts")}
    codes = {gap: kit.stack.code_for(one, gap, kit, design) for gap, one in programs_for(design).items()}
    codes[design.guards[0].gap] = p.Code(('return { "user name": scopes.join() };',))
    for gap, code in codes.items():
        (path,) = (path for path, text in files.items() if gap.id in text and "@unwind-hole" in text)
        fill_hole(path, gap.id, "\n".join(code.lines), code.imports)
    return target


def check_requests(client):
    assert client.request("PURGE", "/hook").json()["error"]["code"] == "not_implemented"
    assert [client.head(one).status_code for one in ("/hook/health", "/notes", "/nothing")] == [204, 200, 404]
    tree = {"label": "a/b", "children": [{"label": "c", "owner": {"trees": {"d": {"label": "e"}}}}]}
    assert client.request("SEARCH", "/trees/", json=tree).json() == {"label": "a/b", "children": []}
    assert client.request("SEARCH", "/trees", json=tree).status_code == 404
    refusal = client.request("SEARCH", "/trees/", json=tree | {"children": [{"label": "C"}]})
    assert refusal.json()["error"]["details"][0]["path"] == ["children", 0, "label"]
    page = client.get("/pages/read.me.html")
    assert (page.text, page.headers["content-type"]) == ("html:read.me", "text/html")
    assert client.get("/static/a/b.css").text == "a/b.css"
    form = {"copies": "9", "public": "on"}
    assert client.post("/uploads", data=form, files={"file": b"x"}).json() == 8
    assert client.post("/uploads", data=form).status_code == 422


def check_rows(client):
    first = {"id": 1, "title": "a", "state": "done", "price": 1.5, "seen": None, "tags": ["write"]}
    assert client.put("/notes/A", json={"state": "done"}).json() == first
    first |= {"price": 2.25, "seen": "2020-01-02T03:04:05.000Z"}
    assert client.put("/notes/a", json={"price": 2.25, "seen": "2020-01-02T03:04:05"}).json() == first
    assert client.put("/notes/b", json={}).json()["state"] == "draft"
    assert client.put("/notes/c", json={"seen": "2999-01-01T00:00:00Z"}).status_code == 409
    assert [one["title"] for one in client.get("/notes").json()] == ["b", "a"]
    assert len(client.get("/notes?limit=1").json()) == 1
    assert client.get("/notes?state=done").json() == [first]
    assert [client.get(f"/notes?{one}").status_code for one in ("limit=", "state=lost")] == [422, 422]
    assert client.get("/notes?ids=2", headers={"x-verbose": "true"}).status_code == 200
    refusal = client.get("/notes?ids=3&ids=4", headers={"cookie": "theme=dark"})
    assert refusal.json()["error"]["message"] == 'It\'s "not" */ unwind-hole: that many'
