"""The sidecar's HTTP interface."""

import logging
import traceback
from collections.abc import Awaitable, Callable
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from monitors.messages import conversation_of
from policies.errors import FairWitnessError
from service.gateway.chat import Chat
from service.gateway.dialect import Dialect
from service.gateway.errors import GatewayError
from service.gateway.intake import admit, call_of, read_json, request_of
from service.gateway.relay import Relay, bounded
from service.gateway.sidecar import Sidecar

log = logging.getLogger(__name__)


def create_app(sidecar: Sidecar) -> FastAPI:
    app = FastAPI(openapi_url=None, lifespan=lambda _: sidecar.running(), redirect_slashes=False)

    def proxy(dialect: Dialect) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(http: Request) -> Response:
            return Relay(sidecar, dialect, await admit(sidecar, dialect, http))

        return endpoint

    async def screen(http: Request) -> Response:
        conversation = conversation_of((await read_json(http))[1])
        verdict = await sidecar.scorer.screen(conversation)
        request = request_of(sidecar, http, source="screen", messages=conversation.messages)
        writes = [sidecar.ledger.receive(request), sidecar.ledger.assess(request.id, verdict)]
        for write in writes:
            await sidecar.durable(write)
        return Response(
            verdict.model_dump_json(), 200, {"x-fairwitness-record": request.id}, "application/json"
        )

    async def models(http: Request) -> Response:
        name = http.path_params.get("name", "")
        if {".", ".."} & set(name.split("/")):
            raise HTTPException(404)
        async with sidecar.upstream.send(call_of(http, f"/models/{quote(name)}".rstrip("/"))) as answer:
            return Response(
                b"".join([chunk async for chunk in bounded(answer.chunks)]), answer.status, answer.headers
            )

    async def healthz(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def readyz(_: Request) -> Response:
        if not sidecar.writable:
            raise GatewayError(503, "ledger_unavailable", "The ledger cannot be written.")
        return JSONResponse({"status": "ready"})

    # Plain routes: FastAPI's own validation would quote customer text in its errors.
    app.add_route("/v1/chat/completions", proxy(Chat()), ["POST"])
    app.add_route("/v1/screen", screen, ["POST"])
    app.add_route("/v1/models", models)
    app.add_route("/v1/models/{name:path}", models)
    app.add_route("/healthz", healthz)
    app.add_route("/readyz", readyz)
    for kind in (FairWitnessError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(_Discreet)
    return app


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        advice = "FairWitness passes on only what it can record. Check the method and the path, which starts with /v1."
        error = GatewayError(error.status_code, "unsupported_endpoint", advice, error.headers)
    return (
        error if isinstance(error, GatewayError) else GatewayError(400, "invalid_request", str(error))
    ).response()


class _Discreet:
    """Logs where an unexpected error happened, but not its message, which may quote a customer."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self.app(scope, receive, send)
        except Exception as error:
            if scope["type"] != "http":
                raise
            log.error(
                "Unexpected %s at\n%s",
                type(error).__name__,
                "".join(traceback.format_tb(error.__traceback__)),
            )
            try:
                await GatewayError(
                    500, "internal_error", "The sidecar failed. Its log says where."
                ).response()(scope, receive, send)
            except RuntimeError:
                return  # The reply had begun, so the server closes the connection.
