"""What the Rails fixtures cannot say: places, conflicts, broken code and the work that an edit causes."""

import pytest

from tests.support import analyse, findings, titles, write_files
from unwind_analysis.project import Project
from unwind_analysis.text import Text

CONTROLLER = """\
class BoatsController < ActionController::Base
  before_action :moor

  def show
    head :ok
  end

  def moor; end
end
"""


def routes(*lines):
    return {"config/routes.rb": "\n".join(["Rails.application.routes.draw do", *lines, "end", ""])}


def boats(*lines):
    return {**routes(*lines), "app/controllers/boats_controller.rb": CONTROLLER}


def test_a_route_points_at_its_action_its_callbacks_and_its_scopes(root):
    analysis = analyse(root, boats('scope "fleet" do', 'get "boats/:id" => "boats#show", id: /\\d+/', "end"))
    (route,) = analysis.routing.routes
    assert analysis.source(route.registration.path) == '"boats/:id"'
    assert analysis.source(route.handler.mention) == '"boats#show"'
    assert analysis.where(route.handler.definition) == "app/controllers/boats_controller.rb:4"
    assert [analysis.source(one.definition) for one in route.middleware] == ["moor"]
    assert [(step.role, analysis.line(step.span)) for step in route.steps] == [
        ("registration", 3),
        ("mount", 2),
    ]
    assert route.patterns == (("id", r"\d+"),)


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("as: :boat", [("shadowed-route", "config/routes.rb:3")]),
        ("id: /\\d+/", []),
        ("id: Gem::PATTERN", []),
        ("format: :rss", []),
        ("format: false", []),
        ('constraints: { subdomain: "m" }', []),
        ("constraints: ->(request) { request.xhr? }", []),
    ],
)
def test_a_constrained_route_shadows_no_other(root, option, expected):
    files = routes(f'get "boats/:id", to: "boats#show", {option}', 'get "boats/sunk", to: "boats#sunk"')
    assert findings(analyse(root, files)) == expected


def test_files_whose_order_is_not_known_shadow_nothing(root):
    plugin = 'Rails.application.routes.draw { get "boats/sunk", to: "wrecks#index" }'
    files = {**routes("resources :boats"), "plugins/wrecks/config/routes.rb": plugin}
    assert findings(analyse(root, files)) == []


def test_an_edit_in_an_action_does_not_rerun_boot(root):
    project = Project(write_files(root, boats("resources :boats, only: :show")))
    project.analyse()
    edited = CONTROLLER.replace("head :ok", "Rails.cache.fetch(:a) { Boat.all }\n    head :gone")
    project.workspace.set_buffer("app/controllers/boats_controller.rb", Text.of(edited))
    analysis = project.analyse()
    assert project.work["boots"] == 1
    assert analysis.line(analysis.routing.routes[0].middleware[0].definition) == 9


def test_a_syntax_error_in_a_drawn_file_is_a_gap(root):
    files = {**routes("draw :fleet"), "config/routes/fleet.rb": "resources :boats, only: [:show\n"}
    assert analyse(root, files).gaps == ("config/routes/fleet.rb",)


def test_code_that_never_ends_costs_no_other_route(root):
    files = {
        **routes(
            "draw :again", "concern(:deep) { concerns :deep }", "concerns :deep", 'get "a" => "boats#a"'
        ),
        "config/routes/again.rb": "draw :again\ndraw :again\n",
        "app/controllers/boats_controller.rb": "class BoatsController < HullsController; end",
        "app/controllers/hulls_controller.rb": "class HullsController < BoatsController; include self; end",
    }
    assert titles(analyse(root, files)) == ["GET /a"]


def test_a_block_that_is_passed_on_without_a_name_is_no_syntax_error(root):
    files = routes("def help(&)", 'scope "help", &', "end", 'get "boats", to: "boats#index"')
    assert not analyse(root, files).syntax_errors


def test_a_resource_that_is_drawn_twice_does_not_shadow_itself(root):
    assert findings(analyse(root, routes("resources :boats", "resources :boats, as: :ships"))) == []
