"""The HTTP messages that the errors of httpx, requests and urllib carry.

A request is kept without its headers and body, and a response without its cookies.
"""

from __future__ import annotations

import base64
import contextlib
import re
import sys
from datetime import timedelta
from typing import Any

from celery_durable.core.names import is_instance
from celery_durable.core.values.failures.masking import Masker, is_secret

Message = dict[str, Any]

_USER_INFO = re.compile("(?<=://)[^/]*@")


def record(value: Any, room: int, masker: Masker) -> Message | None:
    """None if it is no message. A response's `body` is None if it was unread or too large."""
    if is_instance(value, "http.client", "HTTPMessage"):
        return {"of": "http.client", "headers": _headers(value.items(), masker)}
    library = next((name for name in ("httpx", "requests") if _is_message(value, name)), None)
    if library is None:
        return None
    url = masker.text(_USER_INFO.sub("", str(value.url)))
    if not hasattr(value, "status_code"):
        return {"of": library, "method": value.method, "url": url}
    body = getattr(value, "_content", None)  # `content` would read a stream.
    is_kept = isinstance(body, bytes) and len(body) <= room // 4
    is_httpx = library == "httpx"
    response = {
        "of": library,
        "status": value.status_code,
        "reason": value.reason_phrase if is_httpx else value.reason,
        "url": url,
        "headers": _headers(
            (value.headers.multi_items if is_httpx else value.headers.items)(), masker
        ),
        "encoding": value.encoding,
        "body": base64.b64encode(body or b"").decode() if is_kept else None,
        "request": record(value.request, room, masker),
        "version": getattr(value, "http_version", None),
    }
    with contextlib.suppress(RuntimeError):  # httpx has none until the response is closed.
        response["seconds"] = value.elapsed.total_seconds()
    return response


def _is_message(value: object, library: str) -> bool:
    names = ("Response", "Request" if library == "httpx" else "PreparedRequest")
    return any(is_instance(value, library, name) for name in names)


def _headers(pairs: Any, masker: Masker) -> list[tuple[str, str]]:
    return [(name, masker.text(text)) for name, text in pairs if not is_secret(name)]


def rebuild(message: Message) -> Any:
    """Raises if this process has not imported the library."""
    library = sys.modules[message["of"]]
    build = {"httpx": _for_httpx, "requests": _for_requests, "http.client": _for_urllib}
    rebuilt = build[message["of"]](library, message)
    if "seconds" in message:
        rebuilt.elapsed = timedelta(seconds=message["seconds"])
    return rebuilt


def _for_httpx(httpx: Any, message: Message) -> Any:
    if "status" not in message:
        return httpx.Request(message["method"], message["url"])
    body = message["body"]
    response = httpx.Response(
        message["status"],
        # To read a body that was not kept raises, as it does for a stream that is closed.
        content=iter(()) if body is None else base64.b64decode(body),
        request=_for_httpx(httpx, message["request"]),
        extensions={
            "reason_phrase": message["reason"].encode(),
            "http_version": message["version"].encode(),
        },
        default_encoding=message["encoding"],
    )
    response.close()
    # Only now, or a body that is no longer compressed would be taken for one that is.
    response.headers = httpx.Headers(list(map(tuple, message["headers"])), encoding="utf-8")
    return response


def _for_requests(requests: Any, message: Message) -> Any:
    if "status" not in message:
        request = requests.PreparedRequest()
        request.method, request.url = message["method"], message["url"]
        request.prepare_headers({})
        return request
    response = requests.Response()
    response.headers.update(message["headers"])
    vars(response).update(
        {name: message[name] for name in ("reason", "url", "encoding")},
        status_code=message["status"],
        request=message["request"] and _for_requests(requests, message["request"]),
        _content=message["body"] is not None and base64.b64decode(message["body"]),
        _content_consumed=True,
    )
    return response


def _for_urllib(client: Any, message: Message) -> Any:
    headers = client.HTTPMessage()
    for name, text in message["headers"]:
        headers[name] = text
    return headers
