"""What the Spring fixtures cannot say: services, selectors, places, and which edits rerun start-up."""

import pytest

from tests.support import analyse, document, findings, load_cases, titles, write_files
from unwind_analysis.project import Project
from unwind_analysis.text import Text

PENS = """\
import org.springframework.web.bind.annotation.*;

@RestController
@RequestMapping("/pens")
class Pens {
    @GetMapping({"/{id:[0-9]+}", "/latest"})
    String show() { return "pen"; }
}
"""


def case_files(title):
    return next(case.files for case in load_cases() if case.title.startswith(f"spring: {title}"))


def test_each_application_is_a_service_and_so_is_a_module_without_one(root):
    services = analyse(root, case_files("Modules")).routing.services
    assert [(one.name, one.root) for one in services] == [
        ("cafe", "cafe"),
        ("gate", "gate"),
        ("plugin", "plugin"),
    ]


def test_handlers_that_parameters_or_media_types_select_are_no_duplicates(root):
    assert findings(analyse(root, case_files("Patterns"))) == []


def test_each_path_of_a_list_has_its_own_place_and_constraint(root):
    analysis = analyse(root, {"Pens.java": PENS})
    found = [(analysis.source(one.registration.path), one.patterns) for one in analysis.routing.routes]
    assert found == [('"/latest"', ()), ('"/{id:[0-9]+}"', (("id", "[0-9]+"),))]


def test_the_project_settings_supply_a_property(root):
    files = {
        "Pens.java": PENS.replace('"/pens"', '"${zoo.pens}"'),
        "unwind.toml": '[settings]\n"zoo.pens" = "/p"\n',
    }
    assert titles(analyse(root, files)) == ["GET /p/latest", "GET /p/{id}"]


def test_a_half_typed_annotation_holds_back_what_is_said_to_be_missing(root):
    assert analyse(
        root, {"Pens.java": PENS.replace('@GetMapping({"/{id:[0-9]+}", "/latest"})', "@Get(")}
    ).gaps


@pytest.mark.parametrize(
    ("old", "new", "boots"),
    [
        ('return "pen";', 'var all = List.of("a").stream().map(one -> one + 1);\n return "pens";', 1),
        ("class Pens {", "class Pens {\n    // A comment.", 1),
        ('"/latest"', '"/newest"', 2),
    ],
)
def test_only_an_edit_of_a_declaration_reruns_start_up(root, old, new, boots):
    project = Project(write_files(root, {"Pens.java": PENS}))
    project.analyse()
    project.workspace.set_buffer("Pens.java", Text.of(PENS.replace(old, new)))
    edited = project.analyse()
    assert project.work["boots"] == boots
    assert edited.routing == analyse(root, {"Pens.java": PENS.replace(old, new)}).routing


@pytest.mark.parametrize(("module", "is_missing"), [("shop", False), ("library", False), ("till", True)])
def test_a_controller_in_kotlin_may_serve_what_seems_missing(root, module, is_missing):
    files = {
        "shop/src/main/java/Pens.java": PENS,
        "shop/openapi.yaml": document("get /pens/{id}", "get /pens/latest", "get /inks"),
        "till/src/main/java/Pens.java": PENS.replace("/pens", "/coins"),
        f"{module}/src/main/kotlin/Inks.kt": PENS.splitlines()[0] + "\n@RestController\nclass Inks",
    }
    analysis = analyse(root, files)
    assert [one.title for one in analysis.routing.opaque] == ["Routes (Spring in Kotlin)"]
    assert bool(analysis.drift.missing) == is_missing


def test_a_constructor_may_check_its_arguments_before_it_calls_another(root):
    source = PENS.replace("class Pens {", "class Pens {\n    Pens(int size) { check(size); this(); }")
    assert not analyse(root, {"Pens.java": source}).syntax_errors
