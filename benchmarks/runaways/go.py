"""Runaway Go."""

from benchmarks.runaways.sizes import CYCLE, DOUBLINGS, levels, nested, too_large

_HEAD = 'package main\nimport (\n"fmt"\n"strings"\n"github.com/gin-gonic/gin"\n"example.com/m/p0"\n)\n'
_LOOP = "for i := 0; i < 99; i++"
# Each of these computes `v`, once at start-up and once in a handler.
_VALUES = {
    "endless recursion": "v := g(0)",
    "endless loop": 'v := ""\nfor { v = "a" }',
    "doubling string": f'v := "/a"\n{_LOOP} {{ v += v }}',
    "doubling calls": f'v := "aa"\n{_LOOP} {{ v = fmt.Sprintf("%s%s", strings.ReplaceAll(v, "a", v), v) }}',
    "doubling list": f'v := []string{{"a"}}\n{_LOOP} {{ v = append(v, v...) }}',
    "doubling map": f'v := gin.H{{}}\n{_LOOP} {{ v = gin.H{{"a": v, "b": v}} }}',
    "doubling integer": f"v := 3\n{_LOOP} {{ v = v*v + v<<v }}",
    "repeated string": 'v := strings.Repeat("a", 1000000000) + fmt.Sprintf("%1000000000d", 1)',
    "long list": "v := make([]string, 1000000000)\nfor range 1000000000 {}",
    "deep nesting": "v := " + nested("(", '"/a"', ")"),
}


def _app(code: str, declarations: str = "") -> dict[str, str]:
    return {
        "go.mod": "module example.com/m\nrequire github.com/gin-gonic/gin v1.10.0\n",
        "main.go": f"{_HEAD}func f(c *gin.Context) {{}}\nfunc g(n int) string {{ return g(n+1) + g(n+2) }}\n"
        f'{declarations}func main() {{\nr := gin.Default()\nr.GET("/ok", f)\n{code}\nr.Run()\n}}\n',
    }


def projects() -> dict[str, dict[str, str]]:
    cycle = {
        f"p{n}/p.go": f'package p{n}\nimport q "example.com/m/p{(n + 1) % CYCLE}"\nvar P = q.P + q.P\n'
        for n in range(CYCLE)
    }
    binds_last = f'r.POST("/s", func(c *gin.Context) {{\nvar v T{DOUBLINGS}\nc.Bind(&v)\nc.JSON(200, v)\n}})'
    first = "type T0 struct { X int }\n"
    return {
        name: _app(f'r.GET("/h", func(c *gin.Context) {{\n{code}\nc.JSON(200, v)\n}})\n{code}\nr.GET(v, f)')
        for name, code in _VALUES.items()
    } | {
        "import cycle": cycle | _app("r.GET(p0.P, f)"),
        "exponential mounts": _app(
            f'm{DOUBLINGS}(r.Group("/"))',
            'func m0(r *gin.RouterGroup) { r.GET("/x", f) }\n'
            + levels('func m@(r *gin.RouterGroup) { m~(r.Group("/a")); m~(r.Group("/b")) }'),
        ),
        "a million routes": _app(
            "for i := 0; i < 1000; i++ { for j := 0; j < 1000; j++ {"
            ' r.GET(fmt.Sprintf("/r%d/%d", i, j), f) } }'
        ),
        "huge file": _app("more(r)") | {"big.go": "package main\n" + too_large("var _ = 1")},
        "exponential schema": _app(binds_last, first + levels("type T@ struct { A T~; B T~ }")),
        "exponential alias": _app(binds_last, first + levels("type T@ = struct { A, B []T~ }")),
        "exponential embedding": _app(
            binds_last,
            first + levels("type A@ struct { T~ }\ntype B@ struct { T~ }\ntype T@ struct { A@; B@ }"),
        ),
    }
