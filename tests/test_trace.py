"""`unwind trace` records a real run, and flows are marked by it."""

import shutil
import sys

import pytest

from tests.support import catalog_of, write_files
from unwind_analysis.evidence.store import EVIDENCE_FOLDER
from unwind_analysis.narration.choosing import choose_start, flow_of
from unwind_analysis.narration.prose import flow_markdown
from unwind_analysis.narration.sequence import flow_diagram
from unwind_server.cli.errors import UsageError
from unwind_server.cli.trace import run_trace

PYTHON = {
    "shop.py": """
        def tax(total):
            return total * 0.2
        def audit(total):
            raise ValueError(total)
        def price(total, password):
            owed = tax(total)
            if owed > 100:
                audit(total)
            if total == 1:
                raise KeyError(password)
            return owed
    """,
    "test_shop.py": """
        import contextlib, os, shop
        for total in range(20):
            with contextlib.suppress(KeyError):
                shop.price(total, os.environ["PASSWORD"])
        raise SystemExit(3)
    """,
}
RUBY = {
    "lib/shop.rb": """
        class Shop
          def tax(total)
            total * 0.2
          end
          def audit(total)
            raise ArgumentError, total
          end
          def price(total, password)
            owed = tax(total)
            if owed > 100
              audit(total)
            end
            if total == 1
              raise KeyError, password
            end
            owed
          end
        end
    """,
    "test/shop_test.rb": """
        require_relative "../lib/shop"
        at_exit do
          20.times { |total| Shop.new.price(total, ENV["PASSWORD"]) rescue KeyError }
          exit 3
        end
    """,
}
PYTHON_RUN = [sys.executable, "test_shop.py"]


def flow(root):
    catalog = catalog_of(root)
    return flow_of(catalog, choose_start(catalog, "price"))


def marks(root):
    return [one.run for one in flow(root).walk() if one.kind in ("call", "throw")]


@pytest.fixture(autouse=True)
def within(root, monkeypatch):
    monkeypatch.chdir(root)
    monkeypatch.setenv("PASSWORD", "s3cr3t")


@pytest.mark.parametrize(("files", "command"), [(PYTHON, PYTHON_RUN), (RUBY, ["ruby", "test/shop_test.rb"])])
def test_steps_are_hot_exercised_or_never_run(root, files, command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    write_files(root, files)
    assert run_trace([*command, "s3cr3t"], root, "trace") == 3
    assert marks(root) == ["hot", "hot", "never", "never", "exercised"]
    assert "s3cr3t" not in (root / EVIDENCE_FOLDER / "trace.json").read_text()
    for text in (flow_markdown(flow(root)), flow_diagram(flow(root)).source):
        assert all(mark in text for mark in ("[hot]", "[exercised]", "[never run]"))


def test_a_changed_file_loses_its_marks(root):
    run_trace(PYTHON_RUN, write_files(root, PYTHON), "trace")
    (root / "shop.py").write_text("\n" + (root / "shop.py").read_text())
    assert set(marks(root)) == {None}
    assert "Changed since the traced run: `shop.py`" in flow_markdown(flow(root))


def test_calls_are_still_counted_beside_a_coverage_tool(root):
    covered = "import runpy, sys; sys.settrace(lambda *_: None); runpy.run_path('test_shop.py')"
    run_trace([sys.executable, "-c", covered], write_files(root, PYTHON), "trace")
    first, _, *uncalled, thrown = marks(root)
    assert (first, uncalled) == ("hot", ["never", "never"])
    assert thrown == ("exercised" if hasattr(sys, "monitoring") else None)


def test_a_run_that_reaches_no_function_stores_nothing(root, capsys):
    assert run_trace([sys.executable, "-c", "pass"], write_files(root, PYTHON), "trace") == 0
    assert "nothing is stored" in capsys.readouterr().err
    with pytest.raises(UsageError, match="no-such-program cannot be run"):
        run_trace(["no-such-program"], root, "trace")
    assert not (root / "docs").exists()
