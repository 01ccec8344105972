import base64
import contextlib
import socket
import threading
import time
from xml.etree import ElementTree

import pytest

from tests.parity.services import parity, run, serving, write_scenarios
from unwind_play.scenarios.files import SCENARIO_FOLDER

READ = "{id: read, when: {http: {path: /a}}, then: {status: 200, json: {n: 1}}}"
WRITE = "{id: write, when: {http: {method: post, path: /a}}, then: {status: 201}}"
FINE = {"GET /a": (200, {"n": 1, "more": 2}), "POST /a": (201, {})}


def against(root, url, *options):
    return run("play", "parity", "--scenarios", root / SCENARIO_FOLDER, "--base-url", url, *options)


def test_a_difference_is_a_diff_and_exits_1(root):
    write_scenarios(root, a=READ, b=WRITE)
    assert parity(root, FINE).code == 0
    ran = parity(root, FINE | {"GET /a": (200, {"n": "1"})})
    assert ran.code == 1
    assert ran.text.splitlines()[1:] == [
        *("    GET /a", "      $.n", "      - 1", '      + "1"'),
        "2 scenarios: 1 passed, 1 failed.",
        "Parity: 1 of 2 MUST scenarios (50%).",
    ]


def test_steps_pass_values_on(root):
    steps = """
        id: s
        given: {values: {title: "t-${unique}"}}
        steps:
          - when: {http: {method: POST, path: /a, json: {title: "${title}"}}}
            capture: {id: $.id, slug: $.slug, place: header.Location}
          - when: {http: {method: PUT, path: "/a/${slug}", query: {of: "${id}"}, json: {id: "${id}"}}}
          - when: {http: {path: "${place}"}}
            then: {json: {title: "${title}"}}
    """
    write_scenarios(root, a=steps)

    def answer(asked):
        return 200, service.asked[0].json | {"id": 4, "slug": "x/../y?z"}, {"location": f"{service.url}/a/4"}

    with serving(answer) as service:
        assert against(root, service.url, "--sandbox").code == 0
    assert service.requests == ["POST /a", "PUT /a/x%2F..%2Fy%3Fz", "GET /a/4"]
    assert (service.asked[1].query, service.asked[1].json) == ({"of": "4"}, {"id": 4})


def test_identities_have_their_own_credentials_values_and_cookies(root, monkeypatch):
    monkeypatch.setenv("ADMIN_KEY", "from-outside")
    settings = """
        identities:
          admin: {headers: {X-Key: "${env.ADMIN_KEY}"}}
          user:
            values: {name: ann}
            steps:
              - as: admin
                when: {http: {method: POST, path: /users, form: {name: "${name}"}}}
                capture: {id: $.id}
              - {when: {http: {method: POST, path: /login}}, capture: {token: $.token}}
            basic: {user: "${name}", password: "${token}"}
    """
    scenario = """
        id: s
        given: {auth: {as: user, name: bob}}
        steps:
          - {when: {http: {path: "/users/${auth.id}"}}, then: {status: 200}}
          - {as: anonymous, when: {http: {path: "/users/${user.name}"}}}
    """
    write_scenarios(root, parity=settings, a=scenario)
    with serving(
        lambda one: (200, {"id": 3, "token": "t"}, {"set-cookie": f"at={one.path}; Secure"})
    ) as service:
        assert against(root, service.url, "--sandbox").code == 0
    assert service.requests == ["POST /users", "POST /login", "GET /users/3", "GET /users/bob"]
    assert service.asked[0].data == b"name=bob"
    assert [
        [one.headers[name] for name in ("x-key", "authorization", "cookie")] for one in service.asked
    ] == [
        ["from-outside", None, None],
        [None, None, None],
        [None, f"Basic {base64.b64encode(b'bob:t').decode()}", "at=/login"],
        [None, None, None],
    ]
    monkeypatch.delenv("ADMIN_KEY")
    ran = parity(root, {})
    assert (ran.code, "ADMIN_KEY is not set" in ran.notes) == (2, True)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ("when: {browser: {click: Pay}}", "no driver runs when.browser"),
        ("when: {http: {path: /a}}, then: {stauts: 200}", "no driver runs then.stauts; did you mean status?"),
        ("given: {auth: root}, when: {http: {path: /a}}", "parity.yaml has no identity root"),
        ("when: {http: {path: '/a/${x}'}}", "nothing gives ${x} a value before it is used"),
        ("given: {values: {x: '${x}'}}, when: {http: {path: '/${x}'}}", "the value x is made from itself"),
        ("when: {http: {path: /a}}", "it expects nothing"),
        ("when: {http: {path: /a}}, record: true", "it has not been observed yet; run `unwind observe`"),
        ("then: {db: {orders: {count: 1}}}", "it needs --database"),
    ],
)
def test_what_cannot_run_is_reported_and_is_no_pass(root, keys, reason):
    write_scenarios(root, a=READ, b=f"{{id: other, {keys}}}")
    ran = parity(root, FINE, "--json")
    assert [(one["verdict"], one["reason"]) for one in ran.data["scenarios"]][1] == ("not-runnable", reason)
    assert (ran.code, ran.data["parity"]["percent"]) == (0, 50)
    assert parity(root, FINE, "--require-all").code == 1


def test_without_a_sandbox_only_safe_methods_are_sent(root):
    late = """
        id: late
        steps: [{when: {http: {path: /b}}}, {when: {http: {method: DELETE, path: /b}}, then: {status: 204}}]
    """
    disguises = ["headers: {X-HTTP-Method-Override: PUT}, path: /c", "path: '/c?_method=PUT'"]
    disguised = {
        f"d{n}": f"{{id: d{n}, when: {{http: {{{one}}}}}, then: {{status: 200}}}}"
        for n, one in enumerate(disguises)
    }
    write_scenarios(root, a=READ, b=WRITE, c=late, **disguised)
    with serving(FINE) as service:
        ran = against(root, service.url, "--json")
        assert against(root, service.url, "--only", "write").code == 2
    assert service.requests == ["GET /a"]
    assert list(ran.verdicts.values()) == ["passed", *["not-runnable"] * 4]


def test_there_is_no_default_address_and_none_with_credentials(root):
    write_scenarios(root, a=READ)
    assert run("play", "parity", "--target", root).code == run("observe", root).code == 2
    for url in ("127.0.0.1:1", "ftp://127.0.0.1", "http://u:hunter2@127.0.0.1:1", "http://127.0.0.1:99999"):
        ran = against(root, url)
        assert (ran.code, ran.notes.startswith("--base-url"), "hunter2" in ran.notes) == (2, True, False)


def test_nothing_is_sent_to_another_host(root, monkeypatch):
    scenarios = """
        - {id: away, when: {http: {path: /away, follow: true}}, then: {status: 302}}
        - {id: near, when: {http: {path: /near, follow: true}}, then: {json: {n: 1}}}
        - {id: stays, when: {http: {path: /near}}, then: {status: 302, headers: {location: /a}}}
        - id: captured
          steps:
            - {when: {http: {path: /away}}, capture: {next: header.location}}
            - {when: {http: {path: "${next}"}}, then: {status: 200}}
    """
    write_scenarios(root, a=scenarios)
    with serving(FINE) as other:
        for name in ("HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        moves = {
            "GET /away": (302, {}, {"location": f"{other.url}/a"}),
            "GET /near": (302, {}, {"location": "a"}),
        }
        ran = parity(root, FINE | moves, "--json")
    assert list(ran.verdicts.values()) == ["passed", "passed", "passed", "failed"]
    assert other.asked == []


def test_a_path_stays_below_the_base_url(root):
    write_scenarios(root, a=READ, b="{id: up, when: {http: {path: /../b}}, then: {status: 404}}")
    with serving({"GET /v1/a": FINE["GET /a"]}) as service:
        assert against(root, f"{service.url}/v1/", "--json").verdicts == {"read": "passed", "up": "failed"}
    assert service.requests == ["GET /v1/a"]


def test_a_dead_service_is_an_error(root):
    write_scenarios(root, **{f"s{n}": READ.replace("read", f"s{n}") for n in range(5)})
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        ran = against(root, f"http://127.0.0.1:{unheard.getsockname()[1]}", "--json")
    assert (ran.code, set(ran.verdicts.values())) == (2, {"error"})
    assert [one["reason"].startswith("not tried") for one in ran.data["scenarios"]] == [False] * 3 + [
        True
    ] * 2
    assert parity(root, lambda _: (502, {}), "--json").data["counts"]["error"] == 5
    assert parity(root, lambda _: None).code == 2


def test_a_service_that_drips_its_answer_is_too_slow(root):
    write_scenarios(root, a=READ)
    has_ended = threading.Event()

    def drip(asked):
        asked.stream.write(b"HTTP/1.1 200 OK\r\ncontent-length: 100000\r\n\r\n")
        with contextlib.suppress(OSError):
            while not has_ended.is_set():
                asked.stream.write(b" ")
                time.sleep(0.02)

    ran = parity(root, drip, "--timeout", "0.3")
    has_ended.set()
    assert (ran.code, "no answer within 0.3 s" in ran.text) == (2, True)


def test_junit_and_the_terminal_get_text_and_no_secret(root):
    secret = "{id: 's<&', when: {http: {path: /a, bearer: opensesame}}, then: {json: {n: 1, token: b}}}"
    write_scenarios(root, a=secret, b=WRITE, c="{id: c, when: {mail: {}}}")
    answers = FINE | {"GET /a": (200, {"n": "]]>\x1b[2J opensesame", "token": "hunter2"})}
    ran = parity(root, answers, "--junit", root / "out.xml")
    report = (root / "out.xml").read_text()
    suite = ElementTree.fromstring(report)[0]
    assert [suite.get(one) for one in ("tests", "failures", "errors", "skipped")] == ["3", "1", "0", "1"]
    assert [(one.get("name"), [part.tag for part in one]) for one in suite][:2] == [
        ("s<&", ["failure"]),
        ("write", []),
    ]
    everything = report + ran.text + parity(root, answers, "--json").text
    assert not any(one in everything for one in ("opensesame", "hunter2", "\x1b"))
    assert "no JUnit report" in parity(root, answers, "--junit", root / SCENARIO_FOLDER / "a.yaml").notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id: a\nwhen: [", "a.yaml:2: "),
        ("id: a\nwehn: {}", "a.yaml:2: wehn is no known key; did you mean when?"),
        ("when: {http: {path: /a}}", "a.yaml:1: it has no id"),
        ("id: a", "a.yaml:1: it needs a when, or steps"),
        (
            "id: a\nwhen:\n  http: {path: 'http://x/a'}",
            "a.yaml:3: when.http needs a path that starts with one slash",
        ),
        ("id: a\nthen:\n  status: ok", "a.yaml:3: then.status should be a status such as 200 or 4XX"),
        ("id: a\nsteps:\n- capture: {b: '$.c[*]'}", "a.yaml:3: '$.c[*]' must name one place"),
        ("id: a\nthen: {}\nscrub: {ids: ['$x']}", "a.yaml:3: '$x' is no place"),
        ("id: a\nformatVersion: 2\nthen: {}", "a.yaml:2: it has the format 2"),
        (f"- {READ}\n- {READ}", "a.yaml:2: the id read is taken by"),
        ("just words", "a.yaml:1: it should be a mapping"),
    ],
)
def test_a_faulty_file_is_named_with_its_line(root, text, message):
    write_scenarios(root, a=text)
    ran = parity(root, FINE)
    assert ran.code == 2
    assert message in ran.notes
