"""Puts the routes behind the guard, and describes them."""

from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse

from codefix.jobs import OPERATOR
from codefix.server import fix_routes, repair_routes, run_routes
from codefix.server.guard import DOCS_FILES, Access, Guard
from codefix.server.refusals import Error, Refusal, documented, response_to
from codefix.server.service import Service
from codefix.server.shapes import Health

_ROUTERS = (fix_routes.router, repair_routes.router, run_routes.router)


def create_app(service: Service, access: Access) -> FastAPI:
    app = FastAPIOffline(
        title="CodeFix",
        summary="Fixes and writes code, and proves it by running it.",
        version=version("codefix"),
        redoc_url=None,
        static_url=DOCS_FILES,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        # A record of a bad request would quote its code.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    app.state.team = access.team
    app.get("/health", responses={400: documented("foreign_request")[400] | {"model": Error}})(health)
    app.head("/health", include_in_schema=False)(health)
    # This only describes the token. The guard checks it, before a body is read.
    token = Depends(HTTPBearer(auto_error=False, description="CODEFIX_TOKEN, if set. On a team, your own token."))
    for router in _ROUTERS:
        app.include_router(router, dependencies=[token])
    observe = None
    if access.team:
        from codefix.team.metrics import Metrics

        app.state.metrics = Metrics(access.team.database)
        observe = app.state.metrics.observe
        errors = documented("foreign_request", "unauthorized", "forbidden", "environment")
        app.get("/metrics", dependencies=[token], response_class=PlainTextResponse, responses=errors)(metrics)
    app.add_middleware(Guard, access=access, observe=observe)
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    return response_to(error)


def metrics(request: Request) -> Response:
    """For Prometheus, with the operator's token."""
    if request.state.person != OPERATOR:
        raise Refusal("forbidden", "The metrics are the operator's. Send CODEFIX_TOKEN.")
    return Response(request.app.state.metrics.text(), media_type=request.app.state.metrics.content_type)


async def health() -> Health:
    """Answers however busy the workers are."""
    return Health(status="ok")
