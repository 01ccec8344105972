"""Programs for the holes of awkward.yaml. Between them they have every construct."""

from unwind_play.design.names import Name
from unwind_play.design.nodes import Shape
from unwind_play.programs import (
    Assignment,
    Binary,
    Builtin,
    Caller,
    Cell,
    Choose,
    Conform,
    Constant,
    Convert,
    Count,
    Create,
    Delete,
    Each,
    Fail,
    Find,
    FindAll,
    If,
    Input,
    Invoke,
    IsNull,
    Items,
    Let,
    Local,
    Match,
    Not,
    Order,
    Program,
    Record,
    Respond,
    Return,
    Update,
)

# Each of these is a name that the code needs for something else.
ROW, ROWS, OTHER, TOTAL = (Local(Name((one,))) for one in ("db", "models", "body", "len"))


def programs_for(design):
    """Return the statements of each gap."""
    routes = {f"{one.method} {one.path.partition('/{')[0]}": one for one in design.routes}
    (teams,) = (one for one in design.tables if one.stored == "teams")
    column = {one.field: one for one in teams.columns}
    (service,) = design.services
    (operation,) = service.operations

    def given(title):
        route = routes[title]
        own = [(place, one) for place, listed in route.parameters.items() for one in listed]
        models = (one for one in design.models if route.body and one.name == route.body.shape.model)
        own += (("body", one) for model in models for one in model.properties)
        return {(place[0], one.key): Input(place, one) for place, one in own}

    def team(row):
        kinds = {"id": "uuid", "registry": "string", "budget": "decimal", "open": "boolean"}
        return Record(tuple((key, Convert(Cell(row, column[key]), kinds[key], True)) for key in kinds))

    def changes(sent):
        budget = Convert(sent["b", "budget"], "decimal", may_be_null=True)
        values = {"id": sent["b", "id"], "budget": budget, "open": sent["b", "open"]}
        return tuple(Assignment(column[key], one, sent["b", key]) for key, one in values.items())

    new, changed, upload = given("POST /teams"), given("PATCH /teams"), given("POST /upload")
    named = (Match(column["registry"], changed["p", "registry"]),)
    is_open = (Match(column["open"], given("GET /teams")["q", "open"], is_optional=True),)
    first, second = map(Local, operation.parameters)
    statements = {
        "POST /echo": [
            Respond(
                200,
                Record(
                    tuple(
                        (key, one)
                        for (_, key), one in given("POST /echo").items()
                        if key in ("schema", "model_config", "Field", "_id", "from", "list")
                    )
                ),
            )
        ],
        "ANY /any": [
            Let(OTHER, _sums(Invoke(service.name, operation, (Constant(" Ab "),)))),
            Respond(200, OTHER),
        ],
        "SEARCH /any/search": [Respond(200)],
        "GET /odd": [Respond(200, Items(tuple(given("GET /odd").values())))],
        "POST /upload": [
            If(IsNull(upload["b", "pageCount"]), (Respond(303),)),
            Respond(200, Convert(upload["b", "file"], "binary")),
        ],
        "POST /form": [Respond(302)],
        "PUT /xml": [Respond(204)],
        "POST /teams": [
            Find(OTHER, teams, (Match(column["registry"], new["b", "registry"]),)),
            If(Not(IsNull(OTHER)), (Respond(200, team(OTHER)),)),
            Create(ROW, teams, (Assignment(column["registry"], new["b", "registry"]), *changes(new))),
            Respond(201, team(ROW)),
        ],
        "PATCH /teams": [
            Find(OTHER, teams, named),
            Update(ROW, teams, named, changes(changed)),
            If(Binary("or", IsNull(OTHER), IsNull(ROW)), (Fail(404, "No such team"),)),
            Respond(200, Record((("was", Cell(OTHER, column["open"])), ("is", Cell(ROW, column["open"]))))),
        ],
        "GET /teams": [
            FindAll(ROWS, teams, is_open, Constant(5), Constant(0), (Order(column["registry"], True),)),
            Respond(200, Conform(Each(ROWS, ROW, team(ROW)), Shape("array"))),
        ],
        "DELETE /teams": [
            Delete(
                OTHER,
                teams,
                (Match(column["open"], Constant(True)), Match(column["captainId"], Constant(None))),
            ),
            Count(TOTAL, teams),
            If(
                Binary("==", TOTAL, Constant(0)),
                (Fail(410, "None is left"),),
                (Respond(200, Record((("gone", OTHER), ("by", Caller("name"))))),),
            ),
        ],
    }
    found = {routes[title].gap: own for title, own in statements.items()}
    trimmed = Builtin("upper", (Builtin("trim", (first,)),))
    found[operation.gap] = [Return(Builtin("concat", (trimmed, Binary("coalesce", second, Constant(2.0)))))]
    return {gap: Program(tuple(own), "steps") for gap, own in found.items()}


def _sums(called):
    one, two, seven = Constant(1), Constant(2), Constant(7)
    values = {
        "called": Binary("coalesce", called, Constant("")),
        "brackets": Binary("*", Binary("-", seven, Binary("-", two, one)), two),
        "chosen": Choose(Not(Binary("in", two, Items((one, seven)))), Binary("%", seven, two), two),
        "rounded": Builtin("max", (Builtin("floor", (Binary("/", seven, two),)), Builtin("abs", (one,)))),
        "made": Builtin("len", (Convert(Builtin("uuid"), "string"),)),
        "denied": Not(Binary("and", Binary("<", one, two), IsNull(Builtin("now")))),
    }
    return Record(tuple(values.items()))
