"""A server's address, in the one spelling by which its token is looked up."""

import httpx

from unwind_model import hosts

_FORM = "an address is like https://unwind.example.com or http://localhost:8080"


def address_of(text: str) -> str:
    """It raises ValueError, which does not repeat the text: that may be a token in the wrong place."""
    try:
        url = httpx.URL(text.strip())
        is_usable = url.scheme in ("http", "https") and url.host and "%" not in url.host
    except (httpx.InvalidURL, ValueError) as error:
        raise ValueError(_FORM) from error
    if not is_usable or not 0 < (80 if url.port is None else url.port) < 2**16:
        raise ValueError(_FORM)
    if url.userinfo or url.query or url.fragment:
        raise ValueError("an address has no user, password, query or fragment")
    port = {"http": b":80", "https": b":443"}[url.scheme]
    host, path = url.netloc.removesuffix(port), url.raw_path.rstrip(b"/?")
    return f"{url.scheme}://{host.decode().lower()}{path.decode()}"


def is_loopback(address: str) -> bool:
    return hosts.is_loopback(httpx.URL(address).host)


def is_exposed(address: str) -> bool:
    """Say whether others on the network could read what is sent there."""
    return address.startswith("http:") and not is_loopback(address)
