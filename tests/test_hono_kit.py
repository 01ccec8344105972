"""What the kit hono-drizzle-zod generates passes the real tools, and answers real requests."""

import dataclasses
import json
import typing

import pytest

from tests import odd_service, rebuilt_shop
from tests.odd_service import ODD_SPEC, build_odd_service
from tests.parity import native_shop
from tests.rebuilt_shop import fill_hole, rebuild_shop, run_in, served, unwind
from tests.support import ORACLES
from unwind_analysis.saved.reading import read_saved_file
from unwind_model.spec import Spec
from unwind_play import programs
from unwind_play.design.building import design_of
from unwind_play.design.names import SpecText
from unwind_play.kits.errors import KitError
from unwind_play.kits.loading import load_kit
from unwind_play.kits.rendering import render
from unwind_play.stacks.hono.literals import literal, regex

KIT = "hono-drizzle-zod"
PROFILES = [None, "postgres"]
TOOLS = ORACLES / "node_modules" / ".bin"

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.fixture
def folder(tmp_path):
    """Node finds the libraries in it for each target below."""
    (tmp_path / "node_modules").symlink_to(ORACLES / "node_modules")
    return tmp_path


@pytest.fixture
def database_url(request, profile, tmp_path):
    return request.getfixturevalue("postgres_url") if profile else f"file:{tmp_path}/service.db"


def script(target, name):
    """Return what npm would run, since starting npm costs as much again."""
    return json.loads((target / "package.json").read_text())["scripts"][name].split()


def test_the_output_is_well_typed_and_formatted(folder):
    # One run of each tool, since starting them costs the most.
    for profile in PROFILES:
        (folder / (profile or "sqlite")).mkdir()
        native_shop.add_scenarios(folder / (profile or "sqlite"))
        rebuild_shop(folder / (profile or "sqlite"), KIT, profile)
    odd = build_odd_service(folder / "postgres/odd", "postgres")
    settings = {"extends": "./sqlite/shop/tsconfig.json", "include": ["sqlite", "postgres"]}
    (folder / "tsconfig.json").write_text(json.dumps(settings))
    run_in(folder, [TOOLS / "tsc", "--singleThreaded"], "")
    targets = (folder / "sqlite/shop", odd)
    ignored = [f"--ignore-path={one}/.prettierignore" for one in targets]
    run_in(folder, [TOOLS / "prettier", "--check", *ignored, *targets], "")


@pytest.mark.parametrize("profile", PROFILES)
def test_the_rebuilt_shop_answers(folder, profile, database_url):
    native_shop.add_scenarios(folder)
    target = rebuild_shop(folder, KIT, profile)
    native_shop.add_probes(target)
    run_in(target, script(target, "migrate"), database_url)
    if profile is None:
        with served(target, load_kit(KIT).commands["start"], database_url) as client:
            rebuilt_shop.check_while_the_guard_is_open(client)
        native_shop.check_while_holes_are_open(target)
    code = """
        const role = roles.find((one) => c.req.header("authorization") === `Bearer ${one}`);
        return role ? { role } : null;
    """
    fill_hole(target / "src/guards/require-role.ts", rebuilt_shop.GUARD, code)
    with served(target, script(target, "start"), database_url) as client:
        rebuilt_shop.check_once_the_guard_is_filled(client)
        verdicts = native_shop.parity_of(target, client, database_url.replace("file:", "sqlite:///"))
    native_shop.check_against_parity(target, verdicts, profile and database_url)


@pytest.mark.parametrize("profile", PROFILES)
def test_an_odd_service_migrates_and_does_what_its_programs_say(folder, profile, database_url):
    target = build_odd_service(folder / "odd", profile)
    assert "No schema changes" in run_in(target, [TOOLS / "drizzle-kit", "generate"], database_url)
    (target / "all.ts").write_text(
        'import { migrateDatabase } from "./src/db/client.js";\n'
        'await migrateDatabase();\nawait import("./src/server.js");\n'
    )
    with served(target, [*script(target, "start")[:-1], "all.ts"], database_url) as client:
        odd_service.check_requests(client)
        odd_service.check_rows(client)


def test_an_empty_spec_gives_modules_and_a_migration():
    files = render(load_kit(KIT), design_of(Spec()))
    assert (files["src/db/schema.ts"], files["drizzle/0000_initial.sql"]) == ("export {};\n", "SELECT 1;\n")


def test_those_programs_have_every_construct():
    def kinds_in(part):
        if isinstance(part, tuple):
            return {kind for one in part for kind in kinds_in(one)}
        is_ours = dataclasses.is_dataclass(part) and type(part).__module__ == programs.__name__
        return {type(part), *kinds_in(tuple(vars(part).values()))} if is_ours else set()

    written = odd_service.programs_for(design_of(read_saved_file(ODD_SPEC).spec))
    constructs = {*typing.get_args(programs.Expression), *typing.get_args(programs.Statement)}
    # The tests of contracts have the rest.
    constructs = {one for one in constructs if one.__module__ == programs.__name__}
    assert constructs - kinds_in(tuple(written.values())) == set()


@pytest.mark.parametrize("profile", PROFILES)
def test_the_tests_have_the_kits_versions(profile):
    conventions = load_kit(KIT, profile=profile).conventions
    installed = json.loads((ORACLES / "package.json").read_text())["devDependencies"]
    wanted = conventions["dependencies"] | conventions["devDependencies"]
    assert {name: installed.get(name) for name in wanted} == wanted


def test_the_golden_fixtures_hold():
    assert "none failed" in unwind("play", "kit", "test", KIT)


def test_an_extending_kit_changes_the_layout_and_the_types(tmp_path):
    (tmp_path / "kit.yaml").write_text(
        f"""
name: ours
version: 1.0.0
extends: {KIT}
conventions:
  naming: {{files: camel}}
  layout: {{routes: "src/api/http/{{name}}.routes.ts"}}
  errors: {{validationStatus: 400}}
typeMap:
  datetime: {{drizzle: 'integer($name, {{mode: "timestamp"}})', zod: z.iso.datetime()}}
"""
    )
    kit = load_kit(str(tmp_path))
    files = render(kit, design_of(read_saved_file(ODD_SPEC).spec, None, kit.reserved))
    assert 'from "./api/http/notes.routes.js";' in files["src/app.ts"]
    assert 'from "../../schemas/replaceNotesByTitleRequest.js";' in files["src/api/http/notes.routes.ts"]
    assert 'seen: integer("seen", { mode: "timestamp" }),' in files["src/db/schema.ts"]
    assert "seen: z.iso.datetime().nullable()" in files["src/schemas/note.ts"]
    assert "new ApiError(400," in files["src/http.ts"]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("profile: {db: mysql}", "profile.db should be sqlite or postgres"),
        ("conventions: {naming: snake}", "conventions.naming.files should be one of"),
        ("conventions: {layout: {routes: routes.ts}}", "conventions.layout.routes should be a path"),
        ("typeMap: {uuid: text}", "typeMap.uuid.drizzle should be text"),
    ],
)
def test_a_setting_that_the_stack_cannot_use_is_named(tmp_path, setting, cause):
    (tmp_path / "kit.yaml").write_text(f"name: ours\nversion: 1.0.0\nextends: {KIT}\n{setting}\n")
    with pytest.raises(KitError, match=cause):
        render(load_kit(str(tmp_path)), design_of(Spec()))


@pytest.mark.parametrize(
    ("value", "spelled"),
    [
        (SpecText('";\n\u2028`${x}`\\'), r"""'";\n\u2028`${x}`\\'"""),
        ({"__proto__": 1e-07, "a b": 2.0, "c": None}, '{["__proto__"]: 1e-7, "a b": 2, c: null}'),
    ],
)
def test_the_specs_values_stay_values(value, spelled):
    assert literal(value) == spelled


@pytest.mark.parametrize(
    ("pattern", "spelled"),
    [
        (r"\A\d+\Z", r"/^\d+$/"),
        ("/);run();(/", None),
        ("a/b", 'new RegExp("a/b")'),
        (r"\p{L}+", r'new RegExp("\\p{L}+", "u")'),
        ("(?i)a", None),
    ],
)
def test_a_pattern_is_javascripts_or_is_left_out(pattern, spelled):
    assert regex(pattern) == spelled
