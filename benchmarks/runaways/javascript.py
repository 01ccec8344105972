"""Runaway JavaScript and TypeScript."""

from benchmarks.runaways.sizes import CYCLE, DEEP, DOUBLINGS, levels, nested, too_large

_HEAD = (
    'import express from "express";\nimport { z } from "zod";\nconst app = express();\napp.get("/ok", f);\n'
)
_LOOP = "for (let i = 0; i < 99; i++)"
# Each of these computes `v`, once at start-up and once in a handler.
_VALUES = {
    "endless recursion": "function g(n) { return g(n + 1) + g(n + 2); } const v = g(0);",
    "endless loop": 'let v = ""; while (true) { v = "a"; }',
    "doubling string": f'let v = "/a"; {_LOOP} v += v;',
    "doubling by methods": f'let v = "aa"; {_LOOP} v = v.replaceAll("a", v).concat(v, [v, v].join(v));',
    "doubling list": f"let v = [1]; {_LOOP} {{ v = [...v, ...v].concat(v); v.push(...v); }}",
    "doubling tree": f"let v = [1]; {_LOOP} v = [v, v]; v.flat(Infinity); `${{v}}`; JSON.stringify(v);",
    "doubling object": f"let v = {{}}; {_LOOP} v = {{ a: v, b: v }}; structuredClone(v); JSON.stringify(v);",
    "doubling integer": f"let v = 3; {_LOOP} v = v * v + v ** v + (v << v);",
    "repeated string": 'const v = "a".repeat(1e9) + "a".repeat(1000000000).padEnd(1000000000);',
    "long array": "const v = Array(1000000000).fill(0).concat(Array.from({ length: 1000000000 }));",
}


def _app(code: str) -> dict[str, str]:
    return {"app.ts": f"{_HEAD}{code}\n"}


def projects() -> dict[str, dict[str, str]]:
    cycle = {
        f"m{n}.ts": f'import {{ p as q }} from "./m{(n + 1) % CYCLE}";\nexport const p = q + q;\n'
        f'export * from "./m{(n + 1) % CYCLE}";\nexport * from "./m{(n + 2) % CYCLE}";\n'
        for n in range(CYCLE)
    }
    return {
        name: _app(f'app.get("/h", (q, s) => {{ {code} s.json(v); }});\n{code}\napp.get(v, f);')
        for name, code in _VALUES.items()
    } | {
        "import cycle": cycle | _app('import { p, absent } from "./m0";\napp.get(p, f);\napp.use(absent);'),
        "exponential mounts": _app(
            'let r = express.Router().get("/x", f);\n'
            'for (let i = 0; i < 30; i++) r = express.Router().use("/a", r).use("/b", r);\napp.use(r);'
        ),
        "a million routes": _app(
            "for (let i = 0; i < 1000; i++) for (let j = 0; j < 1000; j++) app.get(`/r${i}/${j}`, f);"
        ),
        "deep nesting": _app(
            "app.get(" + nested("(", '"/a"', ")") + ", (q, s) => s.json(" + nested("{a:\n", "1", "}") + "));"
        ),
        "deep blocks": _app(nested("if (a) {\n", 'app.get("/deep", f);', "}")),
        "long chain": _app("app" + '.get("/a", f)\n' * DEEP),
        "long path": _app(
            "".join(f'app.get("{one}", f);\n' for one in (nested("{", "/a", "}"), "/:a" * DEEP))
        ),
        "huge file": _app('app.use(require("./big"));') | {"big.js": too_large("x = 1;")},
        "exponential schema": _app(
            "const s0 = z.string();\n"
            + levels("const s@ = z.object({ a: s~, b: z.union([s~, z.array(s~)]) });")
            + f'app.post("/s", (q, s) => s.json(s{DOUBLINGS}.parse(q.body)));'
        ),
        "exponential alias": _app(
            "type T0 = { x: string };\ntype G<T> = { a: G<[T, T]>; b: G<T[]> };\n"
            + levels("type T@ = [T~, T~] | (T~ & { a: T~ });")
            + f'app.post("/s", (q, s) => s.json(q.body as T{DOUBLINGS}));\n'
            + 'app.post("/g", (q, s) => s.json(q.body as G<string>));'
        ),
    }
