"""Runaway Python."""

import textwrap

from benchmarks.runaways.sizes import CYCLE, DEEP, DOUBLINGS, levels, nested, too_large

_HEAD = (
    "import copy, itertools, json\nfrom fastapi import APIRouter, FastAPI\nfrom pydantic import BaseModel\n"
    'app = FastAPI()\n@app.get("/ok")\ndef f(): ...\n'
)
_LOOP = "for i in range(99):"
# Each of these computes `v`, once at start-up and once in a handler.
_VALUES = {
    "endless recursion": "def g(n):\n    return g(n + 1) + g(n + 2)\nv = g(0)",
    "endless loop": 'v = ""\nwhile True:\n    v = "a"',
    "doubling string": f'v = "/a"\n{_LOOP} v += v',
    "doubling by methods": f'v = "aa"\n{_LOOP} v = v.replace("a", v).join([v, v]) + "%s{{0}}".format(v) % v',
    "doubling list": f"v = [1]\n{_LOOP}\n    v = [*v, *v] + v\n    v.extend(v)\n    v += v\n    v *= 2",
    "doubling tree": f"v = (1,)\n{_LOOP} v = (v, v)\nw = str(v) + json.dumps(v)\nx = {{v: v == v}}",
    "doubling dict": f'v = {{}}\n{_LOOP} v = {{"a": v, "b": v}}\nv = copy.deepcopy(v)',
    "doubling integer": f"v = 3\n{_LOOP} v = v * v + v**v + (v << v)",
    "repeated string": 'v = "a" * 10**9 + "a" * 1000000000 + "a".zfill(1000000000) + "a".ljust(1000000000)',
    "wide format": 'v = "%1000000000d" % 1 + "{:1000000000}".format(1) + f"{1:1000000000}"',
    "long list": "r = range(999)\nv = [0] * 1000000000 + list(range(1000000000))\n"
    "v += [*itertools.product(r, r, r)]",
}


def _app(code: str) -> dict[str, str]:
    return {"main.py": f"{_HEAD}{code}\n"}


def _in_handler(code: str) -> str:
    return f'@app.get("/h")\ndef h():\n{textwrap.indent(code, "    ")}\n    return v\n'


def projects() -> dict[str, dict[str, str]]:
    cycle = {
        f"m{n}.py": f"from m{(n + 1) % CYCLE} import *\nfrom m{(n + 2) % CYCLE} import *\n"
        f"from m{(n + 1) % CYCLE} import p as q\np = q + q\n"
        for n in range(CYCLE)
    }
    takes_last = f'@app.post("/s")\ndef s(body: T{DOUBLINGS}) -> T{DOUBLINGS}: ...'
    return {name: _app(f"{_in_handler(code)}{code}\napp.get(v)(f)") for name, code in _VALUES.items()} | {
        "import cycle": cycle | _app("from m0 import p, absent\napp.get(p)(f)\napp.include_router(absent)"),
        "exponential mounts": _app(
            'r = APIRouter()\nr.get("/x")(f)\nfor i in range(30):\n    o = APIRouter()\n'
            '    o.include_router(r, prefix="/a")\n    o.include_router(r, prefix="/b")\n    r = o\n'
            "app.include_router(r)"
        ),
        "a million routes": _app(
            'for i in range(1000):\n    for j in range(1000):\n        app.get(f"/r{i}/{j}")(f)'
        ),
        "deep nesting": _app(
            _in_handler("v = " + nested("[", "1", "]")) + f"app.get({nested('(', '1', ')')})(f)"
        ),
        "long chain": _app("app.get(" + '"a" + ' * DEEP + '"a")(f)\nif a: pass\n' + "elif a: f()\n" * DEEP),
        "huge file": _app("import big\napp.include_router(big.r)") | {"big.py": too_large("x = 1")},
        "exponential schema": _app(
            "T0 = int\n" + levels("class T@(BaseModel):\n    a: T~\n    b: list[T~]") + takes_last
        ),
        "exponential alias": _app("T0 = int\n" + levels("T@ = tuple[T~, T~] | dict[str, T~]") + takes_last),
        "exponential bases": _app(
            "class T0(BaseModel):\n    a: int\n"
            + levels("class A@(T~): ...\nclass B@(T~): ...\nclass T@(A@, B@): ...")
            + takes_last
        ),
        "exponential dependencies": _app(
            "from fastapi import Depends\ndef d0(q: int): ...\n"
            + levels("def d@(a=Depends(d~), b=Depends(d~)): ...")
            + f'app.get("/d")(d{DOUBLINGS})'
        ),
    }
