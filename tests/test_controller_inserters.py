"""The Rails and Spring inserters write what those frameworks' developers would."""

import pytest

from tests.support import analyse, document, titles
from unwind_analysis.text import Text, apply_edits
from unwind_play.insert_handler import insert_handler

ROUTES = "config/routes.rb"
BOATS = "class Api::BoatsController < Api::BaseController\n  def index\n  end\nend\n"
PENS = """\
package zoo.web;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Pens {
  @GetMapping("/pens")
  String all() { return "pens"; }
}
"""


def inserted(root, files, served, operation):
    """Return the files that the handler changes, once it is seen to add its route and no other."""
    before = analyse(root, {**files, "openapi.yaml": document(served, operation)})
    (missing,) = before.drift.missing
    edits = insert_handler(before, missing)
    changed = {
        file: apply_edits(before.texts.get(file, Text(b"")), [one for one in edits if one.span.path == file])
        for file in {one.span.path for one in edits}
    }
    sources = {file: text.data.decode() for file, text in changed.items()}
    after = analyse(root, sources)
    (route,) = (one for one in after.routing.routes if one.title not in titles(before))
    assert not after.drift.missing and not after.syntax_errors
    assert f"@unwind-id endpoint:{route.file}:{route.title}\n" in sources[route.handler.definition.path]
    return sources


def rails(root, resources, operation):
    files = {
        ROUTES: f"Rails.application.routes.draw do\n  namespace :api do\n    {resources}\n  end\nend\n",
        "app/controllers/api/boats_controller.rb": BOATS,
    }
    return inserted(root, files, "get /api/boats", operation)


@pytest.mark.parametrize(
    ("only", "operation", "expected"),
    [
        (":index", "get /api/boats/{boatId}", "only: [:index, :show]"),
        ("%i[index]", "post /api/boats", "only: %i[index create]"),
        ("[:index]", "put /api/boats/{id}", "[:index] do\n      put :update, on: :member\n    end"),
        (
            ":index do\n      get :old, on: :collection\n    end",
            "get /api/boats/sunk",
            ":sunk, on: :collection",
        ),
        (":index, param: :name", "get /api/boats/{id}", 'get "/api/boats/:id", to: "api/boats#show"'),
        (
            ":index",
            "post /api/boats/{id}/set-sail",
            'post "/api/boats/:id/set-sail", to: "api/boats#set_sail"',
        ),
    ],
)
def test_a_rails_route_joins_its_resource_where_it_can(root, only, operation, expected):
    assert expected in rails(root, f"resources :boats, only: {only}", operation)[ROUTES]


def test_a_new_rails_controller_is_written_like_its_neighbours(root):
    changed = rails(root, "resources :boats, only: :index", "get /api/life-rafts")
    source = changed["app/controllers/api/life_rafts_controller.rb"]
    assert source.startswith("class Api::LifeRaftsController < Api::BaseController\n")


def test_a_new_spring_resource_gets_a_controller_beside_the_others(root):
    changed = inserted(root, {"src/main/java/zoo/web/Pens.java": PENS}, "get /pens", "get /keepers/{id}")
    assert changed["src/main/java/zoo/web/KeepersController.java"].startswith("package zoo.web;\n")


def test_spring_s_imports_stay_sorted(root):
    (source,) = inserted(root, {"Pens.java": PENS}, "get /pens", "delete /pens/{id}").values()
    imports = [line for line in source.splitlines() if line.startswith("import")]
    assert len(imports) == 5 and imports == sorted(imports)
