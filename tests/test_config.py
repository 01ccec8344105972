"""`unwind.toml`."""

import pytest

from tests.support import analyse, document, express_app, findings, run_unwind, titles, write_files
from unwind_analysis.project import Project
from unwind_analysis.text import Text

FLAGGED = express_app(
    "const router = express.Router();",
    'router.get("/a", f);',
    'app.use(process.env.PREFIX || "/api", router);',
    'if (process.env.DEBUG === "1") app.get("/debug", f);',
    'app.get(`/${require("config").get("http.area")}/b`, f);',
)
UNKNOWN = express_app(
    "const router = express.Router();", 'router.get("/a", f);', "app.use(basePath( 1 ), router);"
)
HANDED = (
    'const router = require("express").Router();\nrouter.get("/a", () => {});\nrequire("host").add(router);\n'
)


def supplied(analysis, value):
    (surface,) = analysis.routing.surfaces
    return "\n".join(surface.remedy.entry()).replace('"?"', value)


def test_a_setting_settles_values_and_conditions_and_is_their_provenance(root):
    config = '[settings]\nPREFIX = "/v2"\nDEBUG = "1"\nhttp.area = "eu"\n'
    analysis = analyse(root, {"app.js": FLAGGED, "unwind.toml": config})
    assert titles(analysis) == ["GET /debug", "GET /eu/b", "GET /v2/a"]
    assert not any(route.conditions or route.assumptions for route in analysis.routing.routes)
    assert analysis.where(analysis.routing.routes[-1].steps[-1].span) == "unwind.toml:2"
    assert "GET /debug" not in titles(analyse(root, {"unwind.toml": "[settings]\nDEBUG = false"}))


def test_a_field_of_a_settings_class_is_a_setting(root):
    code = """
        from fastapi import FastAPI
        from pydantic_settings import BaseSettings
        class Settings(BaseSettings):
            prefix: str
            version: str = "v1"
        settings, app = Settings(), FastAPI()
        @app.get(f"{settings.prefix}/{settings.version}")
        def show(): ...
    """
    config = '[settings]\nprefix = "/x"\nversion = "v3"'
    assert titles(analyse(root, {"main.py": code, "unwind.toml": config})) == ["GET /x/v3"]


@pytest.mark.parametrize("code", [UNKNOWN, HANDED, UNKNOWN.replace("basePath( 1 )", "paths['\\\\\"\x7f']")])
def test_the_entry_for_an_unresolved_route_resolves_it_once_it_has_a_value(code, root):
    before = analyse(root, {"app.js": code})
    waiting = analyse(root, {"unwind.toml": supplied(before, '"?"').encode()})
    assert (titles(waiting), findings(waiting)) == ([], findings(before))
    after = analyse(root, {"unwind.toml": supplied(before, '["/t/{id}", ""]').encode()})
    assert (titles(after), findings(after)) == (["GET /a", "GET /t/{id}/a"], [])


def test_a_path_entry_follows_its_expression_through_edits(root):
    config = supplied(analyse(root, {"app.js": UNKNOWN}), '"/t"')
    project = Project(write_files(root, {"unwind.toml": config}))
    for code, expected in ((UNKNOWN, 1), (f"// moved\n{UNKNOWN}", 1), (UNKNOWN.replace("( 1 )", "(1)"), 0)):
        project.workspace.set_buffer("app.js", Text.of(code))
        assert len(project.analyse().routing.routes) == expected
    project.workspace.set_buffer("app.js", None)
    project.workspace.set_buffer("unwind.toml", Text.of(f"# moved\n{config}"))
    analysis = project.analyse()
    assert analysis.where(analysis.routing.routes[0].steps[-1].span) == "unwind.toml:5"


def test_an_entry_point_runs_first_and_decides_a_factory_s_arguments(root):
    files = {
        "factory.js": 'exports.make = (prefix) => require("express")().get(prefix + "/a", f);',
        "host.js": 'exports.start = () => require("./factory")["ma" + "ke"]("/live");',
    }
    assert titles(analyse(root, files)) == []
    assert titles(analyse(root, {"unwind.toml": 'entry-points = ["./host.js:start"]'})) == ["GET /live/a"]


def test_ignored_paths_go_and_come_back(root):
    files = {"old/app.js": express_app('app.get("/old", f);'), "app.js": express_app('app.get("/new", f);')}
    project = Project(write_files(root, files))
    for config, expected in (('ignore = ["old/", "*.toml"]', ["GET /new"]), ("", ["GET /new", "GET /old"])):
        project.workspace.set_buffer("unwind.toml", Text.of(config))
        assert titles(project.analyse()) == expected


@pytest.mark.parametrize(
    ("config", "line", "cause"),
    [
        ("\n[settings\n", 2, "not valid TOML"),
        ('# entry_points = 1\nentry_points = ["app.js"]', 2, "use `entry-points`"),
        ('entry-points = ["gone.js"]', 1, "gone.js is not a source file"),
        ("ignore = 3", 1, "a list of strings"),
        ("[settings]\nA = [1]", 2, "`A` must be a string"),
        ('[[path]]\nfile = "a"\nvalue = "/"', 1, "needs a string as `expression`"),
        ('[[mount]]\nfile = "a"\nvalue = "api"', 3, "must be a path"),
        ('[mount]\nfile = "a"', 1, "must start with [[mount]]"),
    ],
)
def test_a_bad_file_is_reported_and_holds_back_missing_endpoints(config, line, cause, root):
    files = {"app.js": express_app('app.get("/a", f);'), "openapi.yaml": document("get /a", "get /b")}
    analysis = analyse(root, {**files, "unwind.toml": config.encode()})
    assert findings(analysis) == [("invalid-config", f"unwind.toml:{line}")]
    assert cause in analysis.diagnostics[0].message


def test_the_cli_refuses_a_bad_file(root):
    done = run_unwind("scan", write_files(root, {"unwind.toml": "ignor = []"}))
    assert (done.returncode, done.stdout) == (2, "")
    assert "unwind.toml:1: `ignor` is not a key here; use `ignore`" in done.stderr


def test_a_template_gives_the_defaults_that_the_code_lacks_and_dotenv_gives_none(root):
    code = express_app(
        "app.get(`/${process.env.VERSION}/a`, f);",
        'app.get((process.env.AREA || "/eu") + "/b", f);',
        'app.get(process.env.SECRET + "/c", f);',
    )
    template = 'VERSION="v2" # the API\r\nAREA=/us\r\nSECRET=<yours>\r\n'
    analysis = analyse(root, {"api/app.js": code, ".env.example": template.encode(), ".env": "SECRET=/s"})
    assert (titles(analysis), findings(analysis)) == (
        ["GET /eu/b", "GET /v2/a"],
        [("unresolved-route", "api/app.js:5")],
    )
    assert analysis.routing.routes[1].assumptions == ("`VERSION` has its default value",)
