"""A thin HTTP shell around Classifier and Detector."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import UploadFile
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from ..inference.classifier import Classifier
from ..inference.confidence import ANSWER_FROM
from ..inference.detector import Detector
from ..inference.results import Failure
from ..media import images
from ..runs import Run
from .events import MAX_VIDEO_SECONDS, Event, data_url, events

logger = logging.getLogger(__name__)

MAX_UPLOAD_BYTES = 64 * 2**20
MAX_DETECT_BYTES = 512 * 2**20
MAX_FILES = 100
MAX_OPEN_UPLOADS = 4  # being read by /detect at once; each video holds a decoder
PREVIEW_SIDE = 480


def create_app(model_dir: Path | None = None) -> FastAPI:
    classifier, detector = Classifier.load(model_dir), Detector.load(model_dir)
    logger.info("%s", detector)
    # FastAPI's own documentation pages load their scripts from elsewhere.
    app = FastAPI(title="traffic-signs", docs_url=None, redoc_url=None)
    app.add_middleware(_size_limits)
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=400))
    readers = ThreadPoolExecutor(2)  # bounds how many photos are in memory at once
    turns = asyncio.Semaphore(MAX_OPEN_UPLOADS)

    async def in_reader(action: Callable[..., Any], *arguments: Any) -> Any:
        return await asyncio.wrap_future(readers.submit(action, *arguments))

    def main_sign(name: str | None, file: IO[bytes], top: int, preview: bool) -> dict[str, Any]:
        (outcome,) = classifier.predict_each([file], top)
        if isinstance(outcome, Failure):
            return {"path": name, "error": str(Failure(name, outcome.reason))}
        result = outcome.as_dict() | {"path": name}
        if preview:
            photo = images.read(file, enough=PREVIEW_SIDE)
            result |= {"size": photo.size, "preview": data_url(photo.image, PREVIEW_SIDE)}
        return result

    async def all_events(
        files: list[UploadFile], min_confidence: float, pictures: bool
    ) -> AsyncIterator[Event]:
        """One step at a time, so that a long video takes turns with other clients."""
        async with turns:
            for upload in files:
                steps = events(
                    detector, upload.filename or "", upload.file, min_confidence, pictures
                )
                while event := await in_reader(next, steps, None):
                    yield event | {"path": upload.filename}

    @app.get("/model")
    def model() -> dict[str, Any]:
        """Which model this is, its classes, and the limits on uploads."""
        return {
            "name": "shipped"
            if Run(detector.folder).is_shipped
            else detector.folder.resolve().name,
            "classes": [
                {"class_id": s.id, "code": s.code, "name": s.name} for s in detector.classes
            ],
            "max_bytes": MAX_DETECT_BYTES,
            "max_seconds": MAX_VIDEO_SECONDS,
        }

    @app.post("/predict")
    async def predict(
        request: Request, top: int = Query(5, ge=1), preview: bool = False
    ) -> Response:
        """Send images as multipart form files, under any field name. Returns a list, in order."""
        files = await _uploads(request)
        return _answer(
            [await in_reader(main_sign, f.filename, f.file, top, preview) for f in files]
        )

    @app.post("/detect")
    async def detect(
        request: Request,
        min_confidence: float = Query(ANSWER_FROM, ge=0, le=1),
        stream: bool = False,
    ) -> Response:
        """Send photos or videos as form files. Returns a list, with an entry a sign.

        `stream` gives a line of JSON for each event in place of that, with pictures and progress.
        """
        found = all_events(await _uploads(request), min_confidence, stream)
        if stream:
            lines = (json.dumps(event) + "\n" async for event in found)
            return StreamingResponse(lines, media_type="application/x-ndjson")
        results = []
        async for event in found:
            if await request.is_disconnected():
                raise ClientDisconnect
            if "done" not in event:
                results.append(event.get("sign", event))
        return _answer(results)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


async def _uploads(request: Request) -> list[UploadFile]:
    """They are temporary files with no name, which vanish with the request."""
    form = await request.form(max_files=MAX_FILES)
    files = [value for _, value in form.multi_items() if isinstance(value, UploadFile)]
    if not files:
        raise HTTPException(400, "Send images as form files: curl -F file=@sign.jpg")
    return files


def _answer(results: list[dict[str, Any]]) -> Response:
    return JSONResponse(results, 422 if any("error" in each for each in results) else 200)


def _size_limits(app: ASGIApp) -> ASGIApp:
    small, large = (
        RequestBodyLimitMiddleware(app, max_body_size=n)
        for n in (MAX_UPLOAD_BYTES, MAX_DETECT_BYTES)
    )

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        await (large if scope.get("path") == "/detect" else small)(scope, receive, send)

    return limited
