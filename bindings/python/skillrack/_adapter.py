"""What the frameworks' adapters share: the core's steps around a tool call, for one conversation."""

import contextlib
import json
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ._base import BaseRack, tool_call
from ._engine import Callbacks, Handle, Reply
from ._json import decode
from ._options import SessionOptions, split_callbacks
from ._types import AgentTask, Error

T = TypeVar("T")
Step = dict[str, Any]
"""What to do with a tool call. Its "action" is "run" (with "input" and "context"), "reply" (with "text" and
"is_error"), "ask" (with "request" and "question") or "fork"."""
SubAgent = Callable[[AgentTask], Coroutine[Any, Any, str]]

_parent: ContextVar["Conversation | None"] = ContextVar("skillrack_parent", default=None)


@dataclass(frozen=True)
class Skills:
    """An adapter's rack and options."""

    rack: BaseRack
    context_tokens: int
    options: SessionOptions
    is_blocking: bool = False
    """If set, coroutines wait without suspending, so that `complete` can run them."""

    def blocking(self) -> "Skills":
        return replace(self, is_blocking=True)

    def parent(self) -> "Conversation | None":
        """Returns the conversation whose tool call or fork this code runs in."""
        parent = _parent.get()
        return parent if parent and parent.skills.rack is self.rack else None

    async def open(self, saved: str | None, message: str | None = None) -> "Conversation":
        """Resumes or starts a conversation. `message` is the user's, and begins a turn.

        A sub-agent starts with a copy of its parent's session. Its message is a model's, so no turn begins.
        """
        parent = self.parent()
        if parent and parent.fork:
            return replace(parent, skills=self)
        saved = saved or (parent.save() if parent else None)
        args, callbacks = split_callbacks({**self.options, "for_adapter": True, "saved": saved})
        rack = self.rack._handle
        reply = (
            await self.call(rack, "restore", args, callbacks)
            if saved
            else rack.now("session", args, callbacks)
        )
        if message is not None and not parent:
            reply.handle.now("begin_turn", {"message": message.encode(errors="replace").decode()})
        return Conversation(self, reply.handle)

    async def report_tokens(self, tokens: int) -> None:
        """Holds the size of a model request against the budget of the fork that this code runs in, if any."""
        if (parent := self.parent()) and parent.fork:
            await self.call(parent.fork, "progress", {"tokens": tokens})

    async def call(
        self, handle: Handle, method: str, args: object, callbacks: Callbacks | None = None
    ) -> Reply:
        return (
            handle.wait(method, args, callbacks)
            if self.is_blocking
            else await handle.run(method, args, callbacks)
        )


@dataclass(frozen=True)
class Conversation:
    skills: Skills
    session: Handle
    fork: Handle | None = None

    def save(self) -> str:
        return str(self.session.now("save").value)

    def system_prompt(self) -> str:
        return str(self.session.now("system_prompt", {"context_tokens": self.skills.context_tokens}).value)

    async def before(
        self, tool: str, input: object, call_id: str | None, approval: bool | None
    ) -> tuple[Step, Handle | None]:
        """Answers a skill tool, or checks any other. A fork comes with the handle for `run_fork`."""
        try:
            step, fork = await self.skills.call(
                self.session, "before_step", tool_call(tool, input, call_id, approval=approval)
            )
        except Error as error:
            if error.kind != "invalid_input":
                raise
            return _failure(error), None
        return {**step, "input": input} if step.get("is_rewritten") is False else step, fork

    async def after(
        self, tool: str, step: Step, call_id: str | None, response: object
    ) -> tuple[Any, list[str]]:
        """Returns what hooks put in place of a successful call's result, if anything, and what they add."""
        args = tool_call(tool, step["input"], call_id, response=response)
        try:
            outcome = (await self.skills.call(self.session, "after_step", args)).value
        except Error as error:
            if error.kind != "invalid_input":
                raise
            # A tool may return what JSON cannot hold.
            outcome = (
                await self.skills.call(self.session, "after_step", {**args, "response": ascii(response)})
            ).value
        return outcome["output"], [*step["context"], *outcome["added"]]

    @contextlib.contextmanager
    def as_parent(self) -> Iterator[None]:
        """Puts any agent that starts meanwhile, and has the adapter, under this conversation's guards."""
        token = _parent.set(self)
        try:
            yield
        finally:
            _parent.reset(token)

    async def run_fork(self, fork: Handle, sub_agent: SubAgent) -> Step:
        async def agent(task: object) -> str:
            with Conversation(self.skills, fork.now("session").handle, fork).as_parent():
                return await sub_agent(decode(AgentTask, task))

        callback = (lambda task: complete(agent(task))) if self.skills.is_blocking else agent
        try:
            result = await self.skills.call(fork, "run", None, {"agent": callback})
        except Error as error:
            if error.kind not in ("fork_failed", "fork_limit"):
                raise
            return _failure(error)
        return {"action": "reply", "text": result.value["text"], "is_error": False}


def _failure(error: Error) -> Step:
    return {"action": "reply", "text": f"Error: {error}", "is_error": True}


def complete(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine that never suspends."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise AssertionError("a blocking call was suspended")


def unanswered(step: Mapping[str, Any]) -> Step:
    """Turns a question into a refusal, where the framework can no longer pause."""
    if step["action"] != "ask":
        return dict(step)
    return {"action": "reply", "text": f"This call did not run: {step['question']}", "is_error": True}


def as_text(output: object) -> str:
    return output if isinstance(output, str) else json.dumps(output)
