"""Turn the ways in which limiters state a rate into requests and seconds."""

import re

# A month and a year are as long as Python's `limits` takes them to be.
SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "month": 2_592_000, "year": 31_104_000}
_RATE = re.compile(rf"(\d+)\s*(?:/|per)\s*(\d*)\s*({'|'.join(SECONDS)})", re.IGNORECASE)

Rate = tuple[float | None, float | None]


def rates_in(text: str) -> list[Rate]:
    """Read `5/minute; 100 per 2 days`. Any other text is one limit whose numbers are not known."""
    found: list[Rate] = [
        (int(requests), int(multiple or 1) * SECONDS[unit.lower()])
        for requests, multiple, unit in _RATE.findall(text)
    ]
    return found or [(None, None)]


def per_second(rate: float | None) -> Rate:
    """Return requests and seconds for a rate that may be a fraction."""
    return (None, None) if not rate else (rate, 1) if rate >= 1 else (1, rounded(1 / rate))


def rounded(seconds: float) -> float:
    seconds = round(seconds, 3)
    return int(seconds) if seconds % 1 == 0 else seconds
