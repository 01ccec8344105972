"""The names that Rails derives from one another."""

import re

from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Value, text_of
from unwind_analysis.frameworks.rails.inflections import Inflections
from unwind_analysis.languages.ruby.calling import block_of, call_block

_SETTER = "ActiveSupport::Inflector.inflections"
_SETS_RULES = re.compile(rb"(?m)^\s*(::)?ActiveSupport::Inflector\.inflections\b")


def inflections_of(session: Session) -> Inflections:
    """Return Rails' rules, with those that the project adds."""
    vm = session.vm

    def load() -> Value:
        rules = Inflections()

        def configure(vm: Machine, given: Arguments) -> Value:
            own = rules if text_of(given.at(0)) in (None, "en") else Inflections()
            return call_block(vm, block, own) if (block := block_of(given)) else own

        vm.library[_SETTER] = configure
        for path in session.memory.matching(_SETS_RULES):
            vm.load(vm.module(path))
        return rules

    found = session.once("inflections", load)
    return found if isinstance(found, Inflections) else Inflections()


def join_table_name(first: str, second: str) -> str:
    """A prefix that both names have is given once."""
    joined = "\0".join(sorted((first, second)))
    return re.sub(r"^(.*[_.])(.+)\0\1(.+)", r"\1\2_\3", joined).replace("\0", "_")
