"""A thin HTTP shell around Classifier."""

import asyncio
import base64
import io
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import uvicorn
from fastapi import FastAPI, HTTPException, Query, Request
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import UploadFile
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from ..errors import UserError
from ..inference.classifier import Classifier, Failure
from ..media import images
from ..terminal import say

MAX_UPLOAD_BYTES = 64 * 2**20
MAX_FILES = 100
MAX_CONNECTIONS = 128
PREVIEW_SIDE = 480


def create_app(classifier: Classifier) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from elsewhere.
    app = FastAPI(title="traffic-signs", docs_url=None, redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_UPLOAD_BYTES)
    readers = ThreadPoolExecutor(2)  # bounds how many photos are in memory at once

    def read(name: str | None, file: IO[bytes], top: int, preview: bool) -> dict[str, Any]:
        (outcome,) = classifier.predict_each([file], top)
        if isinstance(outcome, Failure):
            return {"path": name, "error": str(Failure(name, outcome.reason))}
        return outcome.as_dict() | {"path": name} | (_preview(file) if preview else {})

    @app.post("/predict")
    async def predict(
        request: Request, top: int = Query(5, ge=1), preview: bool = False
    ) -> JSONResponse:
        """Send images as multipart form files, under any field name. Returns a list, in order."""
        async with request.form(max_files=MAX_FILES) as form:
            files = [value for _, value in form.multi_items() if isinstance(value, UploadFile)]
            if not files:
                raise HTTPException(400, "Send images as form files: curl -F file=@sign.jpg")
            results = [
                await asyncio.wrap_future(readers.submit(read, f.filename, f.file, top, preview))
                for f in files
            ]
        return JSONResponse(results, 422 if any("error" in each for each in results) else 200)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _preview(file: IO[bytes]) -> dict[str, Any]:
    """Browsers cannot show HEIC, TIFF or PPM."""
    image, size = images.read(file, enough=PREVIEW_SIDE)
    image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=88)
    encoded = base64.b64encode(buffer.getvalue()).decode()
    return {"size": size, "preview": f"data:image/jpeg;base64,{encoded}"}


def serve(classifier: Classifier, host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error.strerror}") from error
    shown = {"0.0.0.0": "127.0.0.1"}.get(host, f"[{host}]" if ":" in host else host)
    say(f"{classifier}\nOpen http://{shown}:{port}/ and drop photos on it. Ctrl-C stops.")
    app = create_app(classifier)
    settings = uvicorn.Config(app, log_level="warning", limit_concurrency=MAX_CONNECTIONS)
    uvicorn.Server(settings).run([listener])
