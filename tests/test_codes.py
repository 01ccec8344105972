"""Each diagnostic code has a page, and each page has the form that the tools read."""

import ast
import re

from tests.support import ROOT
from unwind_model.codes import codes

# Codes are passed around before they reach a `Diagnostic`, so their families are recognised anywhere.
FAMILIES = re.compile(
    r"(undocumented|missing|invalid|unfollowed|renamed)-[a-z]+|[a-z]+-(mismatch|route|hole)"
)
NOT_CODES = ("unwind-hole", "filled-hole")


def codes_in_the_source():
    files = [
        *ROOT.glob("analysis/unwind_analysis/*.py"),
        *ROOT.glob("analysis/unwind_analysis/checks/**/*.py"),
        *ROOT.glob("analysis/unwind_analysis/drift/**/*.py"),
        *ROOT.glob("analysis/unwind_analysis/saved_drift/*.py"),
        *ROOT.glob("play/**/*.py"),
        *ROOT.glob("server/**/*.py"),
    ]
    for file in files:
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.Call(func=ast.Name("Diagnostic"), args=[ast.Constant(code), *_]):
                    yield code
                case ast.Constant(str(code)) if FAMILIES.fullmatch(code) and code not in NOT_CODES:
                    yield code


def test_every_code_that_the_source_emits_has_a_page():
    assert set(codes_in_the_source()) - codes().keys() == set()


def test_each_page_has_the_form():
    for code in codes().values():
        assert code.text.startswith(f"# {code.name}\n\n")
        assert re.fullmatch(r".+\.", code.summary), code.name
        assert {"Level", "Where", "Quick fix"} <= code.traits.keys(), code.name
        # The other docs are not installed beside it.
        assert all((code.page.parent / link).is_file() for link in re.findall(r"\]\((.*?)\)", code.text))
