"""Runaway Ruby."""

from benchmarks.runaways.sizes import CYCLE, DOUBLINGS, levels, nested, too_large

# Each of these computes `v`, once in the routes and once in an action.
_VALUES = {
    "endless recursion": "def g(n)\ng(n + 1) + g(n + 2)\nend\nv = g(0)",
    "endless loop": 'v = ""\nwhile true do v = "a" end\nloop { v = "b" }',
    "doubling string": 'v = "/a"\n99.times { v += v; v << v }',
    "doubling by methods": 'v = "aa"\n99.times { v = [v, "#{v}"].join(v.gsub("a", v)) }',
    "doubling list": "v = [1]\n99.times { v = [*v, *v] + v; v.concat(v); v *= 2 }",
    "doubling tree": "v = [1]\n99.times { v = [v, v] }\nv.flatten\nv.join\nv.to_s",
    "doubling hash": "v = {}\n99.times { v = { a: v, b: v } }\nv.deep_merge(v).deep_dup",
    "doubling integer": "v = 3\n99.times { v = v * v + v**v + (v << v) }",
    "repeated string": 'v = "a" * 10**9 + "a" * 1000000000 + "a".ljust(1000000000) + "%1000000000d" % 1',
    "long list": "v = [0] * 1000000000 + (1..1000000000).to_a + Array.new(1000000000)",
    "deep nesting": "v = " + nested("[", '"/a"', "]"),
}


def _app(routes: str, action: str = "") -> dict[str, str]:
    return {
        "Gemfile": 'gem "rails"\n',
        "config/routes.rb": f'Rails.application.routes.draw do\nget "/ok", to: "a#ok"\n{routes}\nend\n',
        "app/controllers/a_controller.rb": "class AController < ActionController::API\n"
        f"def ok\n{action}\nend\nend\n",
    }


def projects() -> dict[str, dict[str, str]]:
    cycle = {
        f"app/models/m{n}.rb": f'require_relative "m{(n + 1) % CYCLE}"\nmodule M{n}\n'
        f"include M{(n + 1) % CYCLE}\nP = M{(n + 1) % CYCLE}::P + M{(n + 2) % CYCLE}::P\nend\n"
        for n in range(CYCLE)
    }
    return {
        name: _app(f'{code}\nget v, to: "a#ok"', f"{code}\nrender json: v") for name, code in _VALUES.items()
    } | {
        "import cycle": cycle
        | _app('draw :again\nget M0::P, to: "a#ok"', "render json: M0::ABSENT")
        | {"config/routes/again.rb": "draw :again\ndraw :again\n"},
        "exponential mounts": _app(
            'concern(:c0) { get "x", to: "a#ok" }\n'
            + levels('concern(:c@) { scope("a") { concerns :c~ }; scope("b") { concerns :c~ } }')
            + f"concerns :c{DOUBLINGS}"
        ),
        "a million routes": _app('1000.times { |i| 1000.times { |j| get "/r#{i}/#{j}", to: "a#ok" } }'),
        "optional segments": _app(f'get "/x{"(/:a)" * 99}", to: "a#ok"'),
        "huge file": _app("draw :big") | {"config/routes/big.rb": too_large("x = 1")},
        "exponential schema": _app(
            "", "s = [:x]\n99.times { s = [{ a: s, b: s }] }\nrender json: params.permit(*s)"
        ),
    }
