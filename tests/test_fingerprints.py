"""What counts as an edit outside a hole."""

import pytest

from unwind_play.targets.sheets import Sheet


def frames(path, *texts):
    return {Sheet(path, one.encode()).frame for one in texts}


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.ts", 'f({ "a": 1, b: (c) => 2 });', "f({\n\ta: 1,\n\t'b': c => 2,\n})"),
        ("a.ts", 'type A = "a" | "b";', 'type A =\n  | "a"\n  | "b";'),
        ("a.ts", r'f("it\"s", "it' "'" 's");', r"""f('it"s', 'it\'s');"""),
        ("a.ts", 'import { a } from "a";\nf();', 'import b from "b";\nf();'),
        ("a.py", 'def f():\n  """a\n\n  b"""', "def f():\n\t'''a\n\n\tb'''"),
        ("a.py", 'x = f"{a}" + b', "x = (\n    f'{a}'\n    + b\n)"),
        ("a.yaml", 'a: ["b"]  # c', "a:\n- 'b' # c\n"),
        ("a.json", '{"a": [1]}', '{\n\t"a": [\n1]}\n'),
        ("Dockerfile", "FROM a\nRUN b\n", "FROM a \r\n\r\nRUN b"),
    ],
)
def test_a_formatters_change_is_no_edit(path, before, after):
    assert len(frames(path, before, after)) == 1


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.ts", """sql("a = 'b'");""", """sql('a = "b"');"""),
        ("a.ts", "f(`a ${b} c`);", "f(`a ${b}  c`);"),
        ("a.ts", "f(a);", 'f("a");'),
        ("a.ts", "for (; a; ) f();", "for (a; ; ) f();"),
        ("a.ts", 'import { a } from "a";', 'import {\n  a, // why\n} from "a";'),
        ("a.py", "if a:\n    b\nc", "if a:\n    b\n    c"),
        ("a.py", '{"a": 1}', "{a: 1}"),
        ("a.py", "x = (1,)", "x = (1)"),
        ("a.py", r'x = "\n"', r'x = r"\n"'),
        ("a.yaml", "a: 1", "a: 1 # why"),
        ("a.yaml", "a: 1", "a: '1'"),
        ("a.json", '{"a": 1}', '{"a": 1} // why'),
    ],
)
def test_any_other_change_is(path, before, after):
    assert len(frames(path, before, after)) == 2
