"""What every request passes first: who may ask, and with what body. It also writes the access log."""

import asyncio
import hashlib
import hmac
import ipaddress
import re
import time
from dataclasses import dataclass, field

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from codefix.server.bodies import read_body
from codefix.server.refusals import Refusal, log, response_to, stopping
from codefix.text import shorten

DOCS_FILES = "/docs/files"
_OPEN_PATHS = re.compile(rf"/health|/docs|/openapi\.json|{DOCS_FILES}/[\w-]+\.\w+")
_HOST = re.compile(r"(?:\[(?P<address>[\da-f:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?", re.ASCII)


def is_loopback(host: str) -> bool:
    """Looks no name up: whoever owns a name can point it at this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    #: On the network a server has names that it cannot know, and the token alone keeps strangers out.
    any_host: bool = False

    def check(self, request: Request) -> None:
        headers = request.headers
        host = headers.get("host", "").lower()
        named = _HOST.fullmatch(host)
        if not named or not (self.any_host or is_loopback(named["address"] or named["name"])):
            raise Refusal("foreign_request", "The Host header does not name this server. Use 127.0.0.1 or localhost.")
        foreign = {origin.lower() for origin in headers.getlist("origin")} - {f"http://{host}", f"https://{host}"}
        if foreign or (request.method != "GET" and headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            raise Refusal("foreign_request", "The request comes from another site's page. Send it from a program.")
        if self.token and not _OPEN_PATHS.fullmatch(request.scope["path"]):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(_digest(given.strip()), _digest(self.token)):
                raise Refusal("unauthorized", "Send the server's CODEFIX_TOKEN as: Authorization: Bearer TOKEN")


def _digest(text: str) -> bytes:
    """Of one length, so that the time of a comparison does not tell the token's."""
    return hashlib.sha256(text.encode()).digest()


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        began, status = time.monotonic(), None

        async def answer(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            request = Request(scope, receive)
            self._access.check(request)
            await self._app(scope, _replaying(await read_body(request), receive), answer)
        except ClientDisconnect:
            pass
        except (Exception, asyncio.CancelledError) as error:  # uvicorn cancels what outlasts its shutdown
            response = response_to(error if isinstance(error, Exception) else stopping())
            if status is None:
                await response(scope, receive, answer)
        seconds = time.monotonic() - began
        log.info(
            "%s %s %s %.2f s", shorten(scope["method"], 10), _logged_path(scope, status), status or "left", seconds
        )


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _logged_path(scope: Scope, status: int | None) -> str:
    """A caller can put anything in a path, so one is logged only when it led somewhere. A query never is."""
    if status and status < 300:
        return str(scope["path"])
    return str(getattr(scope.get("route"), "path", "-"))
