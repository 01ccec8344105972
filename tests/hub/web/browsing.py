"""Use the pages as a browser without scripts would."""

import re
from html.parser import HTMLParser


class Page(HTMLParser):
    """`text` is what a reader sees, and `elements` has each tag with its attributes."""

    def __init__(self, answer):
        super().__init__()
        self.status, self.headers, self.elements, self._words = answer.status_code, answer.headers, [], []
        self.feed(answer.text)
        self.text = re.sub(r"\s+", " ", "".join(self._words))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self._words.append(data)

    def all(self, tag, attribute):
        return [own[attribute] for name, own in self.elements if name == tag and attribute in own]

    @property
    def proof(self):
        return next(own["value"] for _, own in self.elements if own.get("name") == "csrf")


class Browser:
    def __init__(self, server, token=None):
        self.client, self.proof = server.client(), ""
        if token:
            assert self.log_in(token).status == 303
            self.proof = self.open("/tokens").proof

    def open(self, address, **query):
        return Page(self.client.get(address, params=query or None))

    def send(self, address, headers=None, **form):
        return Page(self.client.post(address, data={"csrf": self.proof, **form}, headers=headers))

    def log_in(self, token, **form):
        return self.send("/login", token=token, csrf=self.open("/login").proof, **form)

    def crawl(self, start):
        """Return every page that links lead to below `start`."""
        pages, waiting = {}, [start]
        while waiting:
            if (address := waiting.pop().partition("#")[0]).startswith(start) and address not in pages:
                pages[address] = self.open(address)
                waiting += pages[address].all("a", "href")
        return pages
