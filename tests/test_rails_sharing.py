"""What one request to a Rails application has evaluated stands for the next, and changes no result."""

import pytest

from tests.support import write_files
from tests.test_node_sharing import contracts, endpoints
from unwind_analysis.exchanges.ruby.rails.replays import Replays
from unwind_analysis.project import Project

# The calls that make a method costly. Each takes two steps.
CALLS = 60
BASE = "app/controllers/application_controller.rb"
MODEL = "app/models/berth.rb"
SHARED = {
    BASE: """\
class ApplicationController < ActionController::API
  before_action :prepare, :identify, :set_view
  rescue_from(Berth::Taken) { head :conflict }

  def prepare
    WORK
  end

  def identify
    return if open_action?
    head :unauthorized unless request.headers["Authorization"]
  end

  def open_action?
    known = %w[a b].map { |one| one.upcase }
    action_name == "free"
  end

  def set_view
    @view = { tenant: params[:tenant], size: limit }
    head :gone if request.delete? && params[:old]
  end

  def limit
    10
  end

  def paging(strict)
    WORK
    head :unprocessable_entity if strict && !params[:size]
  end
end
""",
    MODEL: """\
class Berth
  class Taken < StandardError; end

  def self.terms
    WORK
    { depth: 3 }
  end

  def self.book(name)
    WORK
    raise Taken if Harbour.full?
    name
  end
end
""",
}
# Each changes what shared code has left, or calls it in a way that no other may see.
ACTIONS = {
    "get free": "render json: @view",
    "get grown": "@view[:extra] = 1; render json: @view",
    "get plain": "render json: @view",
    "delete sunk": "head :no_content",
    "get loose": "paging(false); render json: Berth.terms.merge!(wide: true)",
    "get strict": "paging(true); render json: Berth.terms unless performed?",
    "post booked": 'Berth.book("a"); head :created',
}
OVERRIDES = """\
before_action :gate
rescue_from(Berth::Taken) { head :locked }
def gate; head :payment_required if params[:trial] && !open_action?; end
def limit; "all"; end
"""


def application(actions, calls=CALLS, **controllers):
    work = "; ".join(["Harbour.log"] * calls)
    files = {path: text.replace("WORK", work) for path, text in SHARED.items()}
    lines = ["Rails.application.routes.draw do"]
    for name, own in controllers.items():
        body = [f"class {name.title()}Controller < ApplicationController", own]
        for route, code in actions.items():
            verb, action = route.split()
            lines.append(f'{verb} "{name}/{action}", to: "{name}#{action}"')
            body.append(f"def {action}; {code}; end")
        files[f"app/controllers/{name}_controller.rb"] = "\n".join([*body, "end", ""])
    return {**files, "config/routes.rb": "\n".join([*lines, "end", ""])}


def test_results_are_those_without_sharing_in_any_order(root, monkeypatch):
    write_files(root, application(ACTIONS, calls=5, boats="", docks=OVERRIDES))
    forwards, backwards = endpoints(root, 1), endpoints(root, -1)
    monkeypatch.setattr(Replays, "link", lambda self, callee, run: run())
    monkeypatch.setattr(Replays, "call", lambda self, method, receiver, given, run: run())
    assert len(forwards) == 2 * len(ACTIONS)
    assert forwards == backwards == endpoints(root, 1)


@pytest.mark.parametrize("code", ["head :ok", "paging(true)", "render json: Berth.terms"])
def test_callbacks_and_like_calls_run_once_for_all_controllers(code, root):
    files = application({"get one": code, "get two": code}, boats="", docks="")
    first, *others = (steps for _, steps in contracts(Project(write_files(root, files))).values())
    assert first > 2 * CALLS
    assert [steps < 2 * CALLS for steps in others] == [True] * 3


def test_an_edit_reaches_the_routes_that_replayed_the_code(root):
    code = 'paging(true); Berth.book("a")'
    files = application({"get one": code, "get two": code}, calls=5, boats="", docks="")
    project = Project(write_files(root, files))
    for path, old, new, gone, come in (
        (BASE, ":unauthorized", ":forbidden", "401", "403"),
        (BASE, ":unprocessable_entity", ":bad_request", "422", "400"),
        (MODEL, "raise Taken", "raise ActiveRecord::RecordNotFound", "409", "404"),
    ):
        contracts(project)
        files[path] = files[path].replace(old, new)
        write_files(root, {path: files[path]})
        project.workspace.refresh([path])
        for contract, _ in contracts(project).values():
            assert {gone, come} & {one.status for one in contract.responses} == {come}
