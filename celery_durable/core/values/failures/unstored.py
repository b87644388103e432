"""What is kept of an exception's attribute that is no data, such as an HTTP response."""

from __future__ import annotations

import base64
import contextlib
import math
import re
import sys
from typing import Any

from celery_durable.core.names import brief, is_instance, stored_under

Part = dict[str, Any]

_SECRET = re.compile("pass|pwd|secret|token|key|auth|cookie|credential|dsn|ur[il]|info", re.I)
_USER_INFO = re.compile("(?<=://)[^/]*@")
_MOST_PUBLIC, _LONGEST_PUBLIC = 50, 200


@stored_under("celery_durable.core.failures")
class Unstored(str):
    """Prints like the part of an exception that it replaces, and has its simplest attributes."""

    shown = "<unstored>"

    def __repr__(self) -> str:
        return self.shown

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{brief(self.shown)} was not stored with its exception, so it has no {name!r}. Catch "
            "the exception inside the step, and return or raise the plain data that you need."
        )


def remains_of(value: object, room: int) -> Part:
    """What can be stored beside its text."""
    with contextlib.suppress(Exception):  # It is another library's object.
        if http := _http(value, room):
            return {"http": http}
    with contextlib.suppress(Exception):
        public = [pair for pair in vars(value).items() if _is_public(*pair)]
        return {"public": dict(public[: min(_MOST_PUBLIC, room // 64)])} if public else {}
    return {}


def _is_public(name: str, value: object) -> bool:
    if name.startswith("_") or _SECRET.search(name):
        return False
    if type(value) is str:
        return len(value) <= _LONGEST_PUBLIC and not _USER_INFO.search(value)
    return value is None or (isinstance(value, (int, float)) and math.isfinite(value))


def _http(value: Any, room: int) -> Part | None:
    """Without what may hold a secret: the request's headers and body, and cookies."""
    library = next((name for name in ("httpx", "requests") if _is_message(value, name)), None)
    if library is None:
        return None
    if not hasattr(value, "status_code"):
        return {"of": library, "method": value.method, "url": _USER_INFO.sub("", str(value.url))}
    body = value._content  # `content` would read a stream.
    if not isinstance(body, bytes) or len(body) > room // 4:
        return None
    return {
        "of": library,
        "status": value.status_code,
        "reason": value.reason_phrase if library == "httpx" else value.reason,
        "url": _USER_INFO.sub("", str(value.url)),
        "headers": [pair for pair in value.headers.items() if pair[0].lower() != "set-cookie"],
        "encoding": value.encoding,
        "body": base64.b64encode(body).decode(),
        "request": _http(value.request, room),
    }


def _is_message(value: object, library: str) -> bool:
    names = ("Response", "Request" if library == "httpx" else "PreparedRequest")
    return any(is_instance(value, library, name) for name in names)


def rebuild(part: Part) -> Any:
    if (http := part.get("http")) and (library := sys.modules.get(http["of"])):
        with contextlib.suppress(Exception):
            return (_for_httpx if http["of"] == "httpx" else _for_requests)(library, http)
    stand_in = Unstored(part["text"])
    if http and "status" in http:
        vars(stand_in)["status_code"] = http["status"]
    vars(stand_in).update(part.get("public", {}), shown=part["repr"])
    return stand_in


def _for_httpx(httpx: Any, http: Part) -> Any:
    if "status" not in http:
        return httpx.Request(http["method"], http["url"])
    response = httpx.Response(
        http["status"],
        content=base64.b64decode(http["body"]),
        request=_for_httpx(httpx, http["request"]),
        extensions={"reason_phrase": http["reason"].encode()},
        default_encoding=http["encoding"],
    )
    # Only now, or a body that is no longer compressed would be taken for one that is.
    response.headers = httpx.Headers(list(map(tuple, http["headers"])))
    return response


def _for_requests(requests: Any, http: Part) -> Any:
    if "status" not in http:
        request = requests.PreparedRequest()
        request.method, request.url = http["method"], http["url"]
        request.prepare_headers({})
        return request
    response = requests.Response()
    response.headers.update(http["headers"])
    vars(response).update(
        {name: http[name] for name in ("reason", "url", "encoding")},
        status_code=http["status"],
        request=http["request"] and _for_requests(requests, http["request"]),
        _content=base64.b64decode(http["body"]),
        _content_consumed=True,
    )
    return response
