"""Runaway Java."""

from benchmarks.runaways.sizes import CYCLE, DEEP, DOUBLINGS, levels, nested, too_large

_HEAD = (
    "package a;\nimport java.util.*;\nimport org.springframework.web.bind.annotation.*;\n"
    "import org.springframework.boot.autoconfigure.SpringBootApplication;\n"
)
_LOOP = "for (int i = 0; i < 99; i++)"
# Each of these computes `v` in a handler. Spring's start-up only folds constants.
_VALUES = {
    "endless recursion": "String v = g(0);",
    "endless loop": 'String v = ""; while (true) { v = "a"; }',
    "doubling string": f'String v = "aa"; {_LOOP} v += v.replace("a", v).concat(v);',
    "doubling list": f'var v = new ArrayList<String>(); v.add("a"); {_LOOP} v.addAll(v);',
    "doubling map": f'Object v = 1; {_LOOP} v = Map.of("a", v, "b", v);',
    "doubling integer": f"long v = 3; {_LOOP} v = v * v + (v << v);",
    "repeated string": 'String v = "a".repeat(1000000000) + String.format("%1000000000d", 1);',
    "deep nesting": "String v = " + nested("(", '"a"', ")") + ";",
}


def _app(members: str, outside: str = "") -> dict[str, str]:
    return {
        "src/main/java/a/App.java": f"{_HEAD}@SpringBootApplication\n@RestController\nclass App {{\n"
        '@GetMapping("/ok") void f() {}\nString g(int n) { return g(n + 1) + g(n + 2); }\n'
        f"{members}\n}}\n{outside}"
    }


def projects() -> dict[str, dict[str, str]]:
    cycle = {
        f"src/main/java/a/C{n}.java": f"package a;\nclass C{n} extends C{(n + 1) % CYCLE} {{\n"
        f"static final String P = C{(n + 1) % CYCLE}.P + C{(n + 2) % CYCLE}.P;\n}}\n"
        for n in range(CYCLE)
    }
    takes_last = f'@PostMapping("/s") T{DOUBLINGS} s(@RequestBody T{DOUBLINGS} v) {{ return v; }}'
    paths = "{" + ",\n".join(f'"/r{n}"' for n in range(1000)) + "}"
    return {
        name: _app(f'@GetMapping("/h") Object h() {{ {code} return v; }}') for name, code in _VALUES.items()
    } | {
        "import cycle": cycle | _app("@GetMapping(C0.P) C0 h(@RequestBody C0 v) { return v; }"),
        "doubling constant": _app(
            'static final String P0 = "/a";\n'
            + levels("static final String P@ = P~ + P~;")
            + f"@GetMapping(P{DOUBLINGS}) void h() {{}}"
        ),
        "doubling property": _app(f'@GetMapping("${{p{DOUBLINGS}}}") void h() {{}}')
        | {"src/main/resources/application.properties": "p0=/a\n" + levels("p@=${p~}${p~}")},
        "long chain": _app("@GetMapping(" + '"a" + ' * DEEP + '"a") void h() {}'),
        "a million routes": _app(
            "",
            f"@RestController @RequestMapping({paths}) class Many {{ @GetMapping({paths}) void h() {{}} }}",
        ),
        "huge file": _app("") | {"src/main/java/a/Big.java": too_large("class A {}")},
        "exponential schema": _app(takes_last, "record T0(int x) {}\n" + levels("record T@(T~ a, T~ b) {}")),
        "growing generic": _app(
            '@PostMapping("/s") void s(@RequestBody G<String> v) {}',
            "record G<T>(T t, G<Map<T, T>> a, G<List<T>> b) {}",
        ),
        "exponential interfaces": _app(
            "",
            'interface T0 { @GetMapping("/i") void i(); }\n'
            + levels("interface A@ extends T~ {}\ninterface B@ extends T~ {}\ninterface T@ extends A@, B@ {}")
            + f"@RestController class Last implements T{DOUBLINGS} {{ public void i() {{}} }}",
        ),
    }
