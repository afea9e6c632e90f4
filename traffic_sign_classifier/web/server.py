"""Running the app, with limits on what one client can hold."""

import asyncio
import logging
import socket
from pathlib import Path

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from ..errors import UserError
from .app import create_app

logger = logging.getLogger(__name__)

MAX_CONNECTIONS = 128
STALL_SECONDS = 10.0
EXIT_SECONDS = 3


class _Impatient(H11Protocol):
    """Drops a client that stalls in the middle of a request. Uvicorn would wait for ever."""

    _timer: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(STALL_SECONDS, self._check)

    def data_received(self, data: bytes) -> None:
        self._wait_again()
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        super().shutdown()
        if self.conn.their_state is h11.SEND_BODY:
            self.transport.abort()

    def _check(self) -> None:
        if self.conn.their_state in (h11.IDLE, h11.SEND_BODY) and not self.flow.read_paused:
            self.transport.abort()
        else:
            self._wait_again()

    def _wait_again(self) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(STALL_SECONDS, self._check)


def create_server(model_dir: Path | None) -> uvicorn.Server:
    settings = uvicorn.Config(
        create_app(model_dir),
        http=_Impatient,
        log_config=None,  # its own would reset every logger of the process
        log_level="warning",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=EXIT_SECONDS,
    )
    return uvicorn.Server(settings)


def serve(model_dir: Path | None, host: str, port: int) -> None:
    server = create_server(model_dir)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error.strerror}") from error
    shown = {"0.0.0.0": "127.0.0.1"}.get(host, f"[{host}]" if ":" in host else host)
    logger.info(f"Open http://{shown}:{port}/ and drop photos or videos on it. Ctrl-C stops.")
    server.run([listener])
