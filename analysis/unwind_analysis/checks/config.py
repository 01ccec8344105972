"""A warning on an `unwind.toml` that cannot be used."""

from collections.abc import Iterator

from unwind_analysis.config import CONFIG_FILE, Config
from unwind_analysis.facts import Diagnostic


def check_config(config: Config) -> Iterator[Diagnostic]:
    if config.fault:
        span, problem = config.fault
        yield Diagnostic("invalid-config", "warning", f"{CONFIG_FILE} is not used: {problem}.", span)
