"""Finding kits, what they inherit, and which of them may run code."""

import subprocess

import pytest

from tests.kit_support import recipe, rendered, write_child, write_kit
from tests.support import write_files
from unwind_play.kits import trust
from unwind_play.kits.loading import KitError, load_kit
from unwind_play.kits.sources import shipped_names
from unwind_play.kits.versions import range_of

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.mark.parametrize(
    ("written", "inside", "outside"),
    [
        ("^1", "1.9.0", "2.0.0"),
        ("^1.2.3", "1.3.0", "1.2.2"),
        ("^0.2.1", "0.2.9", "0.3.0"),
        ("~1.2", "1.2.7", "1.3.0"),
        ("1.x", "1.5.0", "2.0.0"),
        ("v1.4.0", "1.4.0", "1.4.1"),
        (">=1.0 <2", "1.0", "2.0"),
    ],
)
def test_a_range_reads_as_in_npm(written, inside, outside):
    assert list(range_of(written).filter([inside, outside])) == [inside]


def test_a_kit_overrides_templates_recipes_blueprints_and_tables_by_name(tmp_path):
    files = recipe("{% include 'word.jinja' %} {{ conventions.a.b }}{{ conventions.a.c }} {{ profile.db }}")
    files |= {"templates/word.jinja": "old", "blueprints/all.yaml": "recipes: [holes, own]"}
    tables = "conventions: {a: {b: 1, c: 2}, gone: 1}\nprofile: {db: lite}\nprofiles: {big: {db: pg}}\n"
    write_kit(tmp_path / "base", files, f"blueprint: all\n{tables}")
    own = {"templates/word.jinja": "new", "conventions.yaml": "a: {c: 3}\ngone:\n"}
    own["blueprints/less.yaml"] = "extends: all\nwithout: [own]"
    child = write_child(tmp_path / "child", "../base@^1.2", own)
    assert rendered(child, profile="big")["out.txt"] == "new 13 pg"
    assert (load_kit(child).conventions, load_kit(child).recipes_of("less")) == (
        {"a": {"b": 1, "c": 3}},
        ["holes"],
    )
    write_files(tmp_path / "child", recipe("mine", "other.txt"))
    assert list(rendered(child)) == ["holes.py", "other.txt"]


@pytest.mark.parametrize(
    ("files", "manifest", "message"),
    [
        ({}, "extends: .", "extend each other without end: base -> base"),
        ({}, "extends: ../nowhere", "kit.yaml: extends: ../nowhere: it is no folder"),
        ({}, "extends: .@^2", "its version is 1.4.0, and ^2 is wanted"),
        ({}, "spec: '>=2'", "it is for the Spec >=2"),
        ({}, "typemap: {}", "kit.yaml: typemap is no key"),
        ({}, "commands: {check: npm test}", "commands.check should be a list"),
        ({}, "stack: os", "stack should be 'hono' or 'fastapi'"),
        ({}, "blueprint: x", "it has no blueprint 'x'"),
        ({}, "a: [", "kit.yaml:"),
        ({}, "conventions: {errors: {validationStatus: 200}}", "conventions.errors.validationStatus"),
        ({"kit.yaml": "- a"}, "", "kit.yaml: it should be a mapping"),
        ({"kit.yaml": "name: a\nversion: new"}, "", "version should be like 1.0.0"),
        ({"profile.yaml": "a: 1"}, "profile: {a: 2}", "also in profile.yaml"),
        ({"blueprints/a.yaml": "recipes: [x]"}, "", "names 'x', which is no recipe"),
        ({"blueprints/a.yaml": "extends: a"}, "", "blueprints extend each other: a -> a"),
        ({"recipes/holes/recipe.py": ""}, "", "either recipe.yaml or recipe.py"),
    ],
)
def test_a_fault_in_a_kit_is_named(root, files, manifest, message):
    with pytest.raises(KitError) as caught:
        load_kit(write_kit(root, files, manifest))
    assert message in str(caught.value)


def test_a_link_cannot_bring_in_a_file_from_outside(root, tmp_path):
    (tmp_path / "private").write_text("private")
    write_kit(root)
    (root / "recipes/holes/link").symlink_to(tmp_path / "private")
    with pytest.raises(KitError, match="symbolic link"):
        load_kit(str(root))


def test_python_runs_only_while_the_content_is_what_was_trusted(tmp_path):
    mark = tmp_path / "ran"
    code = f"open({str(mark)!r}, 'w').close()\nFOR = 'table'\n"
    code += "def generate(context):\n    return {'a.txt': context.quoted(context.table.stored)}\n"
    write_kit(tmp_path / "base", {"recipes/own/recipe.py": code})
    child = write_child(tmp_path / "child", "../base")
    with pytest.raises(KitError, match="unwind play kit trust"):
        rendered(child)
    assert not mark.exists()
    trust.grant(load_kit(child).digest, child)
    write_files(tmp_path / "child", {"fixtures/a/spec.yaml": "", "README.md": ""})
    assert rendered(child)["a.txt"] == '"no\'tes"'
    write_files(tmp_path / "base", {"recipes/own/recipe.py": f"{code}# changed"})
    assert not load_kit(child).is_trusted


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_kits_commands_run_and_a_kits_own_wait_for_trust(name, tmp_path):
    assert load_kit(write_child(tmp_path / "plain", f"unwind/{name}")).is_trusted
    kit = load_kit(write_child(tmp_path / "child", name, manifest="commands: {start: [./run]}"))
    assert (kit.is_trusted, kit.command("check")) == (False, load_kit(name).commands["check"])
    with pytest.raises(KitError, match="its start command may not run"):
        kit.command("start")


def release(folder, tag):
    for command in ("init -q -b main", "add .", "commit -q --no-gpg-sign -m kit", f"tag -f -a -m kit {tag}"):
        identity = ["-c", "user.name=t", "-c", "user.email=t@t.test"]
        subprocess.run(["git", *identity, *command.split()], cwd=folder, check=True, capture_output=True)
    return folder.as_uri()


def test_a_git_kit_is_pinned_by_commit_with_the_git_kit_that_it_extends(tmp_path):
    base, child = tmp_path / "base", tmp_path / "child"
    for tag in ("v1.2.0", "v1.10.0", "v2.0.0"):
        write_kit(base, recipe(tag))
        release(base, tag)
    write_child(child, f"{base.as_uri()}@^1")
    url = release(child, "v1.0.0")
    with pytest.raises(KitError, match="not fetched yet"):
        load_kit(f"{url}@v1.0.0", may_fetch=False)
    with pytest.raises(KitError, match=r"no version \^3; its tags: v1.0.0"):
        load_kit(f"{url}@^3")
    pinned = load_kit(f"{url}@main").reference
    write_kit(base, recipe("moved"))
    release(base, "v1.10.0")
    assert rendered(f"{url}@v1.0.0")["out.txt"] == "moved"
    assert rendered(pinned, may_fetch=False)["out.txt"] == "v1.10.0"
    (tmp_path / "home/cache").rename(tmp_path / "emptied")
    assert rendered(pinned)["out.txt"] == "v1.10.0"


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("ext::true@v1", "a kit's URL starts with"),
        ("ssh://-oProxyCommand=true/kit@v1", "a kit's URL starts with"),
        ("--upload-pack=true@v1", "it is no folder"),
        ("{url}@--upload-pack=true", "a version must follow it"),
        ("{url}@v1#--all", "is not a commit"),
        ("{url}", "a version must follow it"),
        ("{url}@v1", "git ls-remote failed"),
        ("https://name:word@127.0.0.1/kit@v1", "leave credentials to git"),
    ],
)
def test_a_reference_is_never_an_option_or_a_command(reference, message, tmp_path):
    with pytest.raises(KitError, match=message):
        load_kit(reference.format(url=(tmp_path / "missing").as_uri()), may_fetch="{url}" in reference)
