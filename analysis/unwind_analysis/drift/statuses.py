"""The words that Unwind writes as the `description` of a response."""

from http import HTTPStatus

_PHRASES = {str(status.value): status.phrase for status in HTTPStatus}
_ANY_OTHER = "Any other status"

# It stands for the responses of an endpoint of which none is known.
NOT_KNOWN = "Not known"
DESCRIPTIONS = (NOT_KNOWN, _ANY_OTHER, *_PHRASES.values())


def description_of(status: str) -> str:
    return _PHRASES.get(status, _ANY_OTHER)
