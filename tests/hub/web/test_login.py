import pytest

from tests.hub.web.browsing import Browser, Page


def test_the_cookie_holds_a_session_and_not_the_token(server, dev):
    cookie = Browser(server).log_in(f" {dev.token}\n").headers["set-cookie"]
    assert cookie.startswith("unwind_session=") and "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert dev.token.removeprefix("uwt_") not in cookie and "Secure" not in cookie


def test_behind_https_the_cookies_are_secure(server, dev):
    headers = {"x-forwarded-proto": "https"}
    form = Page(server.client().get("/login", headers=headers))
    headers["cookie"] = form.headers["set-cookie"].partition(";")[0]
    done = Browser(server).send("/login", headers, token=dev.token, csrf=form.proof)
    for page in (form, done):
        assert page.headers["set-cookie"].startswith("__Host-") and "Secure" in page.headers["set-cookie"]


def test_a_wrong_token_is_not_repeated(server):
    browser = Browser(server)
    page = browser.log_in("uwt_mistyped")
    assert page.status == 403 and "does not know this token" in page.text
    assert "mistyped" not in f"{page.text}{page.elements}" and browser.open("/").status == 303


def test_the_login_form_is_protected_too(server, dev):
    browser, other = Browser(server), Browser(server).open("/login").proof
    assert browser.send("/login", token=dev.token, csrf=other).status == 403
    own = browser.open("/login").proof
    for proof, headers in (("", {}), (other, {}), (own, {"sec-fetch-site": "cross-site"})):
        assert browser.send("/login", headers, token=dev.token, csrf=proof).status == 403
    assert browser.open("/").status == 303
    assert browser.send("/login", {"origin": server.url}, token=dev.token, csrf=own).status == 303


def test_a_login_returns_to_the_page_that_was_asked_for(server, dev, home):
    browser, address = Browser(server), f"{home}/spec?q=GET+%2Forders"
    form = browser.open(browser.open(address).headers["location"])
    assert address in form.all("input", "value")
    assert browser.log_in(dev.token, next=address).headers["location"] == address


def test_a_login_leads_nowhere_else(server, dev):
    browser = Browser(server)
    for address in (
        "//a.test",
        "/\\a.test",
        "/\t/a.test",
        "https://a.test",
        "javascript:1",
        "/tokens\r\nx: y",
    ):
        assert browser.log_in(dev.token, next=address).headers["location"] == "/"


@pytest.mark.parametrize("ending", ["logout", "login", "revocation"])
def test_a_copy_of_the_cookie_ends_with_its_session(server, dev, browser, ending):
    copy = Browser(server)
    copy.client.cookies.update(browser.client.cookies)
    assert copy.open("/tokens").status == 200
    if ending == "logout":
        assert browser.send("/logout").headers["location"] == "/login"
        assert "unwind_session" not in browser.client.cookies
    elif ending == "login":
        browser.log_in(dev.token)
    else:
        browser.send(f"/tokens/{dev.json('GET', '/api/me')['tokenId']}/revoke")
    assert copy.open("/tokens").status == 303
