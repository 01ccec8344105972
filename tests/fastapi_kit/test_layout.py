"""Ruff leaves the stack's long lines as the stack lays them out."""

import ast
import random
import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from unwind_play.stacks.fastapi.layout import laid_out
from unwind_play.stacks.fastapi.source import literal

WIDTH = 88
LINES = 1500


class Writer:
    """It writes random lines of the kinds that the stack does."""

    def __init__(self, seed):
        self.pick = random.Random(seed)

    def one_of(self, *makers):
        return self.pick.choice(makers)()

    def name(self):
        return "n" * self.pick.choice((2, 5, 9, 14, 22, 37))

    def text(self):
        return literal("t " * self.pick.choice((1, 4, 9, 20, 45)))

    def several(self, make, between=", ", least=1):
        return between.join(make() for _ in range(self.pick.randint(least, 3)))

    def call(self, depth):
        return f"db.{self.name()}({self.several(lambda: self.value(depth - 1))})"

    def operand(self, depth):
        plain = [self.name, self.text, lambda: f"{self.name()}.{self.name()}", lambda: "-1.5"]
        nested = [
            lambda: self.call(depth),
            lambda: f"[{self.several(lambda: self.value(depth - 1))}]",
            lambda: "{" + self.several(lambda: f'"{self.name()}": {self.value(depth - 1)}') + "}",
            lambda: f"[{self.value(depth - 1)} for {self.name()} in {self.name()}]",
            lambda: f"{self.call(depth)}.lower()",
        ]
        return self.one_of(*plain, *nested * (depth > 0))

    def value(self, depth):
        def operand():
            return self.operand(depth)

        return self.one_of(
            *[operand] * 6,
            lambda: self.several(operand, self.pick.choice((" + ", " and ", " or ")), 2),
            lambda: f"{operand()} {self.pick.choice(('==', 'not in'))} {operand()}",
            lambda: f"{operand()} is None or not {operand()}",
            lambda: f"({operand()} - {operand()}) * {operand()}",
            lambda: f"{operand()} * ({operand()} - {operand()})",
            lambda: f"{operand()} if {operand()} else {operand()}",
        )

    def hint(self, depth):
        nested = [
            lambda: f"list[{self.hint(depth - 1)}]",
            lambda: f"dict[str, {self.hint(depth - 1)}]",
            lambda: f"Annotated[{self.hint(depth - 1)}, Field(alias={self.text()})]",
            lambda: f"{self.hint(depth - 1)} | None",
        ]
        return self.one_of(self.name, lambda: f"Literal[{self.several(self.text)}]", *nested * (depth > 0))

    def default(self):
        return self.one_of(self.text, lambda: "None", lambda: self.call(0))

    def statement(self):
        return self.one_of(
            lambda: f"return {self.value(2)}",
            lambda: f"if {self.value(1)}:",
            lambda: f"{self.name()} = {self.value(2)}",
            lambda: f'{self.name()}["{self.name()}"] = {self.value(1)}',
            lambda: f"{self.name()}: dict[str, Any] = {self.value(1)}",
            lambda: f"raise {self.call(1)}",
            lambda: self.call(2),
            lambda: f"{self.name()}: {self.hint(2)}",
            lambda: f"{self.name()}: {self.hint(2)} = {self.default()}",
            lambda: (
                f"def {self.name()}({self.several(lambda: f'{self.name()}: {self.hint(2)} = None')}) -> Any:"
            ),
        )


def test_ruff_agrees_with_the_layout_of_random_lines():
    writer, flat, laid = Writer(8), ["def all_of_them():"], ["def all_of_them():"]
    for _ in range(LINES):
        line = f"    {writer.statement()}"
        body = ["        pass"] * line.endswith(":")
        flat += ["", line, *body]
        laid += [""] * (len(laid) > 1) + [*laid_out(line, WIDTH), *body]
    code = "\n".join(laid) + "\n"
    assert ast.dump(ast.parse(code)) == ast.dump(ast.parse("\n".join(flat)))
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "--diff", "-"]
    assert subprocess.run(command, input=code, capture_output=True, text=True).stdout == ""
    assert code.count("# fmt: skip") < LINES / 5


@settings(max_examples=100)
@given(st.text(st.sampled_from("\"'\\\n\0é😀\ud800 a")) | st.just("@unwind-hole:"))
def test_a_literal_is_its_text_on_one_line(text):
    spelled = literal(text)
    assert ast.literal_eval(spelled) == text
    assert spelled.isascii() and spelled.isprintable() and "unwind-" not in spelled
