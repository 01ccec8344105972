"""What the Spec says of guards, against requests to the real FastAPI and Starlette."""

import asyncio
import runpy
from base64 import b64encode

import httpx
import pytest

from tests.support import load_cases, write_files
from unwind_analysis.project import Project

CASES = [
    case
    for case in load_cases("details")
    if case.title.startswith("fastapi-guards:") and list(case.files) == ["app.py"]
]
SECRET = "secret"


def credentials(scheme):
    """Return the headers that a scheme asks for, so that a wrong scheme or name fails the request."""
    if scheme["type"] == "basic":
        return {"Authorization": f"Basic {b64encode(b'name:secret').decode()}"}
    if scheme["type"] != "apiKey":
        return {"Authorization": f"Bearer {SECRET}"}
    return {"Cookie": f"{scheme['name']}={SECRET}"} if scheme["in"] == "cookie" else {scheme["name"]: SECRET}


async def status_of(app, method, path, headers):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://app.test") as client:
        return (await client.request(method, path, headers=headers)).status_code


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_requests_fare_as_the_spec_says(case, root):
    endpoints = Project(write_files(root, case.files)).spec().to_data()["endpoints"]
    assert endpoints
    app = runpy.run_path(str(root / "app.py"))["app"]
    for endpoint in endpoints:
        method, path, headers = endpoint["method"], endpoint["path"], {}
        for guard in endpoint["guards"]:
            headers |= credentials(guard["schemes"][0])
        anonymous, known = (asyncio.run(status_of(app, method, path, one)) for one in ({}, headers))
        assert endpoint["auth"] != "unknown", path
        assert (anonymous != 200) == (endpoint["auth"] == "required"), path
        assert str(anonymous) in endpoint["responses"], path
        assert known == 200, path
