"""What the Spec says of guards must hold for real requests to Express with the real libraries."""

import json
import re
import subprocess

from tests.support import ORACLES, load_cases, write_files
from unwind_analysis.project import Project

CASES = [case for case in load_cases("details") if case.title.startswith("express_guards:")]
SERVED = {200}
REFUSED = {302, 401, 403}


def clients(endpoint):
    """Yield a scheme and a token's claims, with the statuses that such a client may get."""
    guards = endpoint.get("guards", [])
    roles, scopes = ([word for one in guards for word in one.get(key, [])] for key in ("roles", "scopes"))
    schemes = guards[0]["schemes"] if guards else []
    for limit in endpoint.get("rateLimits", []):
        yield from [(None, {}, SERVED)] * limit["requests"] + [(None, {}, {429})]
        return
    yield None, {}, {"required": REFUSED, "optional": SERVED, "none": SERVED}[endpoint["auth"]]
    for scheme in schemes:
        for role in roles or ["anyone"]:
            yield scheme, {"role": role, "permissions": scopes}, SERVED
        if roles or scopes:
            yield scheme, {"role": "stranger", "permissions": []}, {403}


def test_guards_refuse_and_serve_as_the_spec_says(tmp_path):
    (tmp_path / "node_modules").symlink_to(ORACLES / "node_modules")
    calls, expectations = {}, []
    for number, case in enumerate(CASES):
        root = write_files(tmp_path / str(number), case.files)
        own = calls[str(root / "app.js")] = []
        for endpoint in Project(root).spec().to_data()["endpoints"]:
            method, path = endpoint["method"], re.sub(r"\{.*?\}", "7", endpoint["path"])
            for scheme, claims, statuses in clients(endpoint):
                own.append({"method": method, "path": path, "scheme": scheme, "claims": claims})
                expectations.append((own[-1], statuses & set(map(int, endpoint["responses"]))))
    command = ["node", ORACLES / "guarded_express.cjs"]
    done = subprocess.run(command, input=json.dumps(calls), capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    answers = [status for statuses in json.loads(done.stdout).values() for status in statuses]
    pairs = list(zip(expectations, answers, strict=True))
    assert [(call, status) for (call, allowed), status in pairs if status not in allowed] == []
    assert set(answers) == {*SERVED, *REFUSED, 429}
