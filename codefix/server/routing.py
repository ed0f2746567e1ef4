"""What the modules of routes share."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from codefix.server.service import PersonalService, Service

T = TypeVar("T")

#: The error codes of any route, and of one that joins the queue.
ANY_ROUTE = ("foreign_request", "unauthorized", "bad_input", "internal", "environment")
NEW_JOB = (*ANY_ROUTE, "bad_body", "too_large", "busy", "quota", "stopping")


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    team = request.app.state.team
    return PersonalService(service, team, request.state.person) if team else service


Jobs = Annotated[Service, Depends(_service)]


async def while_caller_waits(request: Request, queue: Callable[[threading.Event], Future[T]]) -> T:
    """The answer of the work that `queue` starts. It is given a flag, which is set when the caller hangs up."""
    cancel = threading.Event()
    # Once the body has been read, the only message left is that of a disconnect.
    leaving: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    try:
        ending = asyncio.wrap_future(await run_in_threadpool(queue, cancel))
        await asyncio.wait([ending, leaving], return_when=asyncio.FIRST_COMPLETED)
        if ending.cancel():
            raise ClientDisconnect
        return ending.result()
    finally:
        cancel.set()
        leaving.cancel()
