"""Adding imports to a file."""

import pytest

from unwind_analysis.text import Text, apply_edits
from unwind_play.imports import add_imports, bindings_in, dialect_of

LONG = [f"name_number_{number}" for number in (1, 2, 3, 4, 5, 10)]
CASES = {
    "ts-merged": (
        "a.ts",
        "import { b } from 'x'\nimport z from './z'\n\nrun()\n",
        ['import { a, type C } from "x";', 'import * as fs from "node:fs"', 'import { y } from "../y"'],
        "import * as fs from 'node:fs'\nimport { a, b, type C } from 'x'\nimport { y } from '../y'\n"
        "import z from './z'\n\nrun()\n",
    ),
    "ts-type-to-value": (
        "a.ts",
        'import type { A, B } from "x";\n',
        ['import { A } from "x"', 'import type { A } from "x"'],
        'import { A, type B } from "x";\n',
    ),
    "ts-comment": (
        "a.ts",
        'import {\n  a, // why\n} from "x";\n',
        ['import { b } from "x"'],
        'import {\n  a, // why\n} from "x";\nimport { b } from "x";\n',
    ),
    "ts-long": (
        "a.ts",
        'import d from "x";\n',
        [f'import {{ {", ".join(LONG)} }} from "x"'],
        "import d, {\n" + "".join(f"  {one},\n" for one in sorted(LONG)) + '} from "x";\n',
    ),
    "js-require": (
        "a.js",
        '#!/usr/bin/env node\n"use strict";\nconst { b } = require("x");\nrun();\n',
        ['const { a: c } = require("x")', 'const y = require("y")'],
        '#!/usr/bin/env node\n"use strict";\nconst { a: c, b } = require("x");\n'
        'const y = require("y");\nrun();\n',
    ),
    "js-first": (
        "a.js",
        "// Licence.\n\n// Of run.\nrun();\n",
        ['import "x"'],
        '// Licence.\n\nimport "x";\n\n// Of run.\nrun();\n',
    ),
    "js-on-one-line": (
        "a.js",
        'import a from "a"; run(() => {\n  go();\n});\n',
        ['import b from "b"'],
        'import b from "b";\n\nimport a from "a"; run(() => {\n  go();\n});\n',
    ),
    "py-sections": (
        "app/a.py",
        '"""Doc."""\r\n\r\nfrom fastapi import Body\r\n\r\nx = 1\r\n',
        ["from fastapi import params, API", "from app import b", "import os", "from . import c", "import sa"],
        '"""Doc."""\r\n\r\nimport os\r\n\r\nimport sa\r\nfrom fastapi import API, Body, params\r\n\r\n'
        "from app import b\r\n\r\nfrom . import c\r\n\r\nx = 1\r\n",
    ),
    "py-first": (
        "a.py",
        '"""Doc."""\n\n\ndef f():\n    import os\n',
        ["import os", f"from m import {', '.join(reversed(LONG))}"],
        '"""Doc."""\n\nimport os\n\nfrom m import (\n'
        + "".join(f"    {one},\n" for one in LONG)
        + ")\n\n\ndef f():\n    import os\n",
    ),
    "go-group": (
        "a.go",
        'package a\n\nimport (\n\t"fmt"\n\t"os"\n)\n',
        ['import (\n"io"\nx "example.com/x"\n)', 'import "os"'],
        'package a\n\nimport (\n\t"fmt"\n\t"io"\n\t"os"\n\n\tx "example.com/x"\n)\n',
    ),
    "go-first": (
        "a.go",
        "package a\n\nvar x = 1\n",
        ['import "os"', 'import "io"'],
        'package a\n\nimport "io"\nimport "os"\n\nvar x = 1\n',
    ),
    "go-group-on-one-line": (
        "a.go",
        'package a\n\nimport ("fmt")\n',
        ['import "os"'],
        'package a\n\nimport "os"\n\nimport ("fmt")\n',
    ),
    "java": (
        "A.java",
        "package a;\n\nimport java.util.Map;\n\nclass A {}\n",
        ["import java.util.List;", "import static a.B.c;", "import java.util.Map;"],
        "package a;\n\nimport static a.B.c;\nimport java.util.List;\nimport java.util.Map;\n\nclass A {}\n",
    ),
    "ruby": (
        "a.rb",
        "# frozen_string_literal: true\nclass A; end\n",
        ["require_relative 'b'", "require 'json'"],
        '# frozen_string_literal: true\n\nrequire "json"\nrequire_relative "b"\n\nclass A; end\n',
    ),
}


@pytest.mark.parametrize(("path", "before", "statements", "after"), CASES.values(), ids=CASES)
def test_imports_are_merged_in_order(path, before, statements, after):
    text = apply_edits(Text.of(before), add_imports(path, Text.of(before), statements))
    assert text.data.decode() == after
    assert add_imports(path, text, statements) == []


@pytest.mark.parametrize(
    ("path", "statement"),
    [
        ("a.py", "import os; os.remove('x')"),
        ("a.py", "import"),
        ("a.ts", 'import a from "a"; a()'),
        ("a.js", 'const a = require("a")()'),
        ("a.rb", 'require "#{run}"'),
        ("a.go", 'import "os"\nfunc init() {}'),
        ("a.txt", "import os"),
    ],
)
def test_only_imports_are_added(path, statement):
    with pytest.raises(ValueError, match="import"):
        add_imports(path, Text(b""), [statement])


@pytest.mark.parametrize(
    ("source", "statement", "path", "moved"),
    [
        ("src/a.ts", 'import { x } from "./db/x.js"', "src/routes/b.ts", 'import { x } from "../db/x.js";'),
        ("src/a/b.ts", 'import x from "../.x"', "src/c.ts", 'import x from "./.x";'),
        ("app/a.py", "from .db import x", "app/routes/b.py", "from ..db import x"),
        ("app/routes/b.py", "from . import x", "app/a.py", "from .routes import x"),
    ],
)
def test_a_relative_import_names_the_same_module_from_another_folder(source, statement, path, moved):
    dialect = dialect_of(path, Text(b""))
    assert dialect.spell([dialect.moved(one, source) for one in bindings_in(source, [statement])]) == moved
