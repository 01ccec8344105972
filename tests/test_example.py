"""The example shop really serves what Unwind says it does, and has really drifted."""

import os
import re
import subprocess
from http.client import HTTPConnection

from tests.support import SHOP
from unwind_analysis.project import Project


def test_the_running_shop_serves_exactly_the_scanned_endpoints():
    analysis = Project(SHOP).analyse()
    command = ["node", "--import", "tsx", "src/server.ts"]
    with subprocess.Popen(command, cwd=SHOP, env={**os.environ, "PORT": "0"}, stdout=subprocess.PIPE) as shop:
        try:
            port = int(shop.stdout.readline().rpartition(b":")[2])

            def is_served(method, path):
                connection = HTTPConnection("127.0.0.1", port, timeout=30)
                connection.request(
                    method, re.sub(r"\{.*?\}", "1", path), headers={"Authorization": "Bearer customer"}
                )
                # Express answers in HTML when no route matches.
                return connection.getresponse().getheader("Content-Type").startswith("application/json")

            assert [is_served(route.method, route.path) for route in analysis.routing.routes] == [True] * 8
            assert [is_served(one.operation.method, one.path) for one in analysis.drift.missing] == [False]
        finally:
            shop.terminate()
