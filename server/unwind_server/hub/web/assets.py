"""The style sheet and the icon. An address changes with its content, so browsers keep them for good."""

import hashlib
from importlib.resources import files

from fastapi import APIRouter, Response

_FOLDER = files(__package__) / "styles"
_STYLE = b"\n".join((_FOLDER / f"{name}.css").read_bytes() for name in ("frame", "parts", "pages"))
_ICON = (_FOLDER / "icon.svg").read_bytes()
_KEPT = {"cache-control": "public, max-age=31536000, immutable"}

VERSION = hashlib.sha256(_STYLE + _ICON).hexdigest()[:12]

router = APIRouter(prefix="/assets")


@router.get("/style.css")
async def style() -> Response:
    return Response(_STYLE, headers=_KEPT, media_type="text/css")


@router.get("/icon.svg")
async def icon() -> Response:
    return Response(_ICON, headers=_KEPT, media_type="image/svg+xml")
