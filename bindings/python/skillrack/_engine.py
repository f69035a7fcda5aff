"""Calls into the native module, and its calls back.

One thread receives the module's messages. It settles the futures of calls, and gives each callback a
thread of its own, so that a slow one holds up nothing else.
"""

import asyncio
import atexit
import contextlib
import contextvars
import inspect
import itertools
import json
import logging
import os
import threading
import weakref
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from concurrent.futures import Future, InvalidStateError
from typing import Any, NamedTuple, TypeVar

from . import _native
from ._json import decode, encode
from ._types import Error, OpenRequest

T = TypeVar("T")
Callbacks = Mapping[str, Callable[[Any], object]]
"""By the core's name for each callback, a function of its request."""

_log = logging.getLogger("skillrack")
_log.addHandler(logging.NullHandler())


class Reply(NamedTuple):
    value: Any
    made: "Handle | None"

    @property
    def handle(self) -> "Handle":
        assert self.made is not None
        return self.made


class _Host(NamedTuple):
    callbacks: Callbacks
    context: contextvars.Context
    loop: asyncio.AbstractEventLoop | None


class Engine:
    """The native runtime of this process."""

    def __init__(self) -> None:
        with _typed_errors():
            self.native = _native.Engine()
        self.root = Handle(self, self.native.root())
        self.audited: weakref.WeakSet[Handle] = weakref.WeakSet()
        self.latest_loop: asyncio.AbstractEventLoop | None = None
        self._process = os.getpid()
        self._ids = itertools.count()
        self._calls: dict[int, Future[Reply]] = {}
        self._hosts: dict[int, _Host] = {}
        self._answers: dict[int, Future[object]] = {}
        self._receiver = threading.Thread(target=self._receive, name="skillrack", daemon=True)
        self._receiver.start()

    def call_now(
        self, target: _native.Object, method: str, args: object, callbacks: Callbacks | None
    ) -> Reply:
        with _typed_errors():
            return self._reply(*self.native.call_now(target, method, _arguments(args), self._host(callbacks)))

    def call(
        self, target: _native.Object, method: str, args: object, callbacks: Callbacks | None
    ) -> Future[Reply]:
        if self._process != os.getpid() or not self._receiver.is_alive():
            # Nobody would receive the answer. There is nothing to close, and for the rest the core says why.
            ended = Future[Reply]()
            ended.set_result(
                Reply(None, None) if method == "close" else self.call_now(target, method, args, None)
            )
            return ended
        text, number, future = _arguments(args), next(self._ids), Future[Reply]()
        self._calls[number] = future
        canceller = self.native.call(number, target, method, text, self._host(callbacks))
        future.add_done_callback(lambda _: canceller.cancel())
        return future

    def stop(self) -> None:
        # Closing hands over the audit events that are still queued.
        for rack in list(self.audited):
            rack.wait("close")
        self.native.stop()
        self._receiver.join()

    def _host(self, callbacks: Callbacks | None) -> int | None:
        if not callbacks:
            return None
        number = next(self._ids)
        self._hosts[number] = _Host(callbacks, contextvars.copy_context(), _running_loop())
        return number

    def _reply(self, text: str, made: _native.Object | None) -> Reply:
        return Reply(json.loads(text), made and Handle(self, made))

    def _receive(self) -> None:
        while self._deliver(self.native.receive()):
            pass

    def _deliver(self, message: tuple[str, int, str, _native.Object | None] | None) -> bool:
        match message:
            case ("returned", number, text, made):
                _settle(self._calls.pop(number), lambda: self._reply(text, made))
            case ("failed", number, text, _):
                with contextlib.suppress(InvalidStateError):
                    self._calls.pop(number).set_exception(_error(text))
            case ("callback", number, text, _):
                host, name, request = json.loads(text)
                self._call_back(number, self._hosts[host], name, request)
            case ("abandoned", number, _, _):
                self._answers.pop(number, Future()).cancel()
            case ("released", number, _, _):
                del self._hosts[number]
        return message is not None

    def _call_back(self, number: int, host: _Host, name: str, request: Any) -> None:
        answer = self._answers[number] = Future[object]()

        def run() -> str:
            result = host.callbacks[name](request)
            return encode(self._await(result, host, answer) if inspect.isawaitable(result) else result)

        def send(_: object) -> None:
            self._answers.pop(number, None)
            if answer.cancelled():
                return
            if (error := answer.exception()) is None:
                self.native.answer(number, True, str(answer.result()))
                return
            # An audit callback has no call to fail, so the log is the only place for its error.
            _log.log(logging.ERROR if name == "audit" else logging.DEBUG, "%s raised", name, exc_info=error)
            self.native.answer(number, False, repr(error))

        answer.add_done_callback(send)
        try:
            thread = threading.Thread(
                target=host.context.copy().run, args=(_settle, answer, run), daemon=True
            )
            thread.start()
        except RuntimeError as error:
            answer.set_exception(error)

    def _await(self, result: Awaitable[T], host: _Host, answer: Future[object]) -> T:
        """Runs an async callback on the loop that it was given in or, if that has ended, the latest one."""
        loop = next((it for it in (host.loop, self.latest_loop) if it and it.is_running()), None)
        if loop is None:
            if isinstance(result, Coroutine):
                result.close()
            raise RuntimeError("an async callback needs skillrack.aio and a running event loop")

        async def awaited() -> T:
            return await result

        task = asyncio.run_coroutine_threadsafe(awaited(), loop)
        answer.add_done_callback(lambda _: loop.is_closed() or task.cancel())
        return task.result()


class Handle:
    """One of the core's objects."""

    def __init__(self, engine: Engine, native: _native.Object) -> None:
        self.engine, self._native = engine, native

    def now(self, method: str, args: object = None, callbacks: Callbacks | None = None) -> Reply:
        return self.engine.call_now(self._native, method, args, callbacks)

    def wait(self, method: str, args: object = None, callbacks: Callbacks | None = None) -> Reply:
        future = self.engine.call(self._native, method, args, callbacks)
        try:
            return future.result()
        finally:
            # Ctrl-C ends the call with the wait.
            future.cancel()

    async def run(self, method: str, args: object = None, callbacks: Callbacks | None = None) -> Reply:
        self.engine.latest_loop = asyncio.get_running_loop()
        return await asyncio.wrap_future(self.engine.call(self._native, method, args, callbacks))


def _settle(future: Future[T], compute: Callable[[], T]) -> None:
    # A future that was cancelled meanwhile takes no result.
    with contextlib.suppress(InvalidStateError):
        try:
            result = compute()
        except BaseException as error:  # noqa: BLE001 (whoever waits must hear even of SystemExit)
            future.set_exception(error)
        else:
            future.set_result(result)


def _arguments(args: object) -> str:
    try:
        return encode(args or {})
    except (TypeError, ValueError, RecursionError) as error:
        raise Error("invalid_input", f"cannot read the arguments: {error}") from error


def _error(text: str) -> Error:
    form = json.loads(text)
    request = form["request"] and decode(OpenRequest, form["request"])
    return Error(form["kind"], form["message"], form["hint"], form["suggestions"], request)


@contextlib.contextmanager
def _typed_errors() -> Iterator[None]:
    try:
        yield
    except _native.Failure as failure:
        raise _error(str(failure)) from None


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


_engine: Engine | None = None
_starting = threading.Lock()


def root() -> Handle:
    """Returns what opens racks and pools. Importing starts no thread, so a server can import and then fork."""
    global _engine
    with _starting:
        _engine = _engine or Engine()
        return _engine.root


def _forget_after_fork() -> None:
    global _engine, _starting
    _engine, _starting = None, threading.Lock()


@atexit.register
def _stop() -> None:
    if _engine:
        _engine.stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)
