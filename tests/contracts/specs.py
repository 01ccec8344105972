"""Read and prove Specs that are written in a test."""

from textwrap import dedent

from unwind_analysis.contracts.outcomes import Bounds
from unwind_analysis.contracts.placing import of_faults
from unwind_analysis.contracts.proving import prove
from unwind_analysis.contracts.reading import read_contracts
from unwind_analysis.saved.reading import read_saved
from unwind_analysis.text import Text

# No verdict may depend on how busy the machine is.
PATIENT = Bounds(seconds=120)


def saved_of(text, name="spec.yaml"):
    return read_saved(name, Text.of(dedent(text)))


def contracts_of(text):
    return read_contracts(saved_of(text).spec)


def lints(text, name="spec.yaml"):
    """Return each one's code, the text that it marks, and its message."""
    saved = saved_of(text, name)
    found = of_faults(saved, read_contracts(saved.spec).faults)
    return [(one.code, saved.text.slice(one.span.start, one.span.end), one.message) for one in found]


def outcomes(text, bounds=PATIENT):
    contracts = contracts_of(text)
    assert [one for one in contracts.faults if one.code != "unused-entity"] == []
    return list(prove(contracts, bounds))


def unproved(text, bounds=PATIENT):
    return [one for one in outcomes(text, bounds) if one.verdict != "proved"]
