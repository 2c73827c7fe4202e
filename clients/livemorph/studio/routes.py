"""The page's files, and the requests that it makes."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from livemorph.clients import Control

from .desk import Desk, Draft
from .labels import AlreadyAnnotatedError
from .source import printable, to_jpeg
from .watching import MODES, Watch

_FULL_SIDE = 8192
_THUMBNAIL_SIDE = 128


class Ask(Struct):
    """Everything that a request can say: in its JSON, or for a picture, in its path."""

    index: int = 0
    draft: Draft = msgspec.field(default_factory=lambda: Draft([]))
    afresh: bool = False
    replace: bool = False
    after: int | None = None
    order: Literal["unsure", "source"] = "unsure"
    version: Annotated[int, Meta(ge=1, lt=2**62)] | None = None
    modes: Annotated[list[Annotated[float, Meta(ge=-5, le=5)]], Meta(max_length=MODES)] = []


Handler = Callable[[Ask], object]


def routes(desk: Desk | None, watch: Watch, control: Control) -> list[BaseRoute]:
    calls: dict[str, Handler] = {
        "status": lambda ask: {**watch.status(), "source": desk and _progress(desk)},
        "appearance": lambda ask: watch.appearance(ask.modes),
        "rollback": lambda ask: control.rollback(ask.version),
        "pause": lambda ask: control.pause(),
        "resume": lambda ask: control.resume(),
    }
    files: dict[str, Handler] = {
        "model.lmm": lambda ask: Response(
            control.pull("published").to_bytes(), media_type="application/octet-stream"
        )
    }
    if desk:
        calls |= _annotating(desk) | {"track": lambda ask: watch.track(ask.index)}
        files |= _pictures(desk)
    count = desk.source.count if desk else 1
    return [
        *(_route(f"/api/{name}", "POST", call, count) for name, call in calls.items()),
        *(_route(f"/{name}", "GET", call, count) for name, call in files.items()),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
    ]


def _annotating(desk: Desk) -> dict[str, Handler]:
    return {
        "open": lambda ask: desk.open(ask.index, afresh=ask.afresh),
        "refit": lambda ask: desk.refit(ask.index, ask.draft),
        "keep": lambda ask: desk.drafts.put(ask.index, ask.draft),
        "discard": lambda ask: desk.drafts.remove(ask.index),
        "skip": lambda ask: desk.skipped.put(ask.index, True),
        "accept": lambda ask: desk.accept(ask.index, ask.draft, replace=ask.replace),
        "teach": lambda ask: desk.teach(),
        "next": lambda ask: desk.next(ask.after, ask.order),
        "list": lambda ask: desk.listing(ask.order, ask.index),
    }


def _pictures(desk: Desk) -> dict[str, Handler]:
    @lru_cache(maxsize=2000)
    def thumbnail(index: int) -> bytes:
        return to_jpeg(desk.source.read(index, "thumbnails"), _THUMBNAIL_SIDE)

    def jpeg(data: bytes) -> Response:
        return Response(data, media_type="image/jpeg")

    return {
        "frames/{index:int}": lambda ask: jpeg(to_jpeg(desk.image(ask.index), _FULL_SIDE, 95)),
        "thumbnails/{index:int}": lambda ask: jpeg(thumbnail(ask.index)),
    }


def _progress(desk: Desk) -> dict[str, Any]:
    return {
        "name": printable(desk.source.path.name),
        "count": desk.source.count,
        "fps": desk.source.fps,
        "annotated": len(desk.labels.found),
        "edited": desk.drafts.indices()[-1:],
        "output": printable(desk.labels.path),
        "unsent": desk.outbox.waiting,
        "problems": list(desk.outbox.problems),
    }


def _route(path: str, method: str, handler: Handler, frames: int) -> Route:
    async def respond(request: Request) -> Response:
        try:
            body = await request.body()
            ask = msgspec.json.decode(body, type=Ask) if body else Ask(**request.path_params)
            if not 0 <= ask.index < frames:
                return _json({"error": f"frames are numbered from 0 to {frames - 1}"}, 404)
            result = await run_in_threadpool(handler, ask)
        except AlreadyAnnotatedError as error:
            return _json({"error": printable(error)}, 409)
        except (ValueError, msgspec.DecodeError) as error:
            return _json({"error": printable(error)}, 400)
        except OSError as error:
            return _json({"error": printable(error)}, 503)
        return result if isinstance(result, Response) else _json(result)

    return Route(path, respond, methods=[method])


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
