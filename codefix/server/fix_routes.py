"""The fix that answers in one request."""

from functools import partial

from fastapi import APIRouter, Request

from codefix.server.refusals import documented
from codefix.server.routing import NEW_JOB, Jobs, while_caller_waits
from codefix.server.shapes import FixRequest, FixResult

router = APIRouter()


@router.post("/agent/fix", responses=documented(*NEW_JOB, "provider"))
async def fix(body: FixRequest, request: Request, service: Jobs) -> FixResult:
    """Fixes code, and answers when it is done. Nothing is stored, and hanging up stops the work."""
    return await while_caller_waits(request, partial(service.fix, body))
