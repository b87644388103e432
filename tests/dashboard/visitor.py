"""A visitor with cookies, who follows no redirect unless asked."""

import http.client
from html.parser import HTMLParser
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.status, self.headers = response.status, response.headers
        self.source = response.read().decode()
        self.text, self.elements, self.forms = "", [], {}
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.elements.append((tag, attrs))
        if tag == "form":
            self._fields = self.forms[attrs["action"]] = {}
        if tag == "input" and attrs.get("type") == "hidden":
            self._fields[attrs["name"]] = attrs["value"]

    def handle_data(self, data):
        self.text += data

    def links(self, part="", **attrs):
        anchors = [a for tag, a in self.elements if tag == "a" and attrs.items() <= a.items()]
        return [a["href"] for a in anchors if part in a["href"]]

    def form(self, part):
        """The address and hidden fields of the first form with `part` in its address."""
        return next(form for form in self.forms.items() if part in form[0])


def ids(page):
    return [parse_qs(urlsplit(link).query)["id"][0] for link in page.links("execution?")]


def words(page):
    return " ".join(page.text.split())


class Visitor:
    def __init__(self, root, **cookies):
        self.root, self.cookies = root, cookies

    def request(self, method, address, fields=None, **headers):
        url = urlsplit(urljoin(self.root, address))
        assert url.netloc == urlsplit(self.root).netloc
        headers["Cookie"] = "; ".join(map("=".join, self.cookies.items()))
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        connection = http.client.HTTPConnection(url.netloc, timeout=60)
        try:
            connection.request(method, f"{url.path}?{url.query}", urlencode(fields or {}), headers)
            page = Page(connection.getresponse())
        finally:
            connection.close()
        for cookie in page.headers.get_all("Set-Cookie", []):
            name, _, value = cookie.strip().partition(";")[0].partition("=")
            self.cookies[name] = value
        return page

    def get(self, address="", **query):
        return self.request("GET", f"{address}?{urlencode(query)}" if query else address)

    def submit(self, form, **fields):
        address, hidden = form
        page = self.request("POST", address, {**hidden, **fields})
        return self.get(page.headers["Location"]) if page.status == 303 else page
