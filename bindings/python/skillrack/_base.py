"""The methods that never wait, which the blocking and the asyncio classes share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from ._engine import Handle, Reply, root
from ._json import decode
from ._options import Watch
from ._types import Diagnostic, Invoked, Listing, OpenRequest, Skill, SourceInfo, ToolDefinition

F = TypeVar("F", bound="BaseFork")


def tool_definitions() -> list[ToolDefinition]:
    """Returns Skill, SkillSearch and SkillFile, to offer to the model."""
    return decode(list[ToolDefinition], root().now("tools").value)


class BasePool:
    def __init__(self, *, watch: Watch = "off") -> None:
        self._handle = root().now("pool", {"watch": watch}).handle


class BaseRack:
    def __init__(self, handle: Handle, is_audited: bool) -> None:
        self._handle = handle
        if is_audited:
            handle.engine.audited.add(handle)

    @property
    def cwd(self) -> Path:
        """The working directory, with links resolved."""
        return Path(self._handle.now("cwd").value)

    def sources(self) -> list[SourceInfo]:
        """Returns every mount by priority, those that failed included."""
        return decode(list[SourceInfo], self._handle.now("sources").value)

    def diagnostics(self) -> list[Diagnostic]:
        """Returns what arose in loading settings, sources and skills."""
        return decode(list[Diagnostic], self._handle.now("diagnostics").value)

    def source_changed(self, name: str) -> None:
        """Has a source that is written in Python listed again, in the background."""
        self._handle.now("source_changed", {"name": name})


class BaseEvents:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def close(self) -> None:
        """Ends the iteration. It can be called from any thread."""
        self._handle.now("close")


class BaseSession:
    def __init__(self, reply: Reply) -> None:
        self._handle = reply.handle
        self.id: str = reply.value

    def skills(self) -> list[Skill]:
        """Returns every skill, best first, whatever its status."""
        return decode(list[Skill], self._handle.now("skills").value)

    def skill(self, name: str) -> Skill | None:
        """Returns the skill that answers to a name or an alias."""
        form = self._handle.now("skill", {"name": name}).value
        return decode(Skill, form) if form else None

    def listing(
        self,
        *,
        context_tokens: int | None = None,
        width: int | None = None,
        format: Literal["lines", "xml"] = "lines",
    ) -> Listing:
        """Lists the skills that the model may invoke, in 1% of its context (200,000 tokens) or in `width`."""
        args = {"context_tokens": context_tokens, "width": width, "format": format}
        return decode(Listing, self._handle.now("listing", args).value)

    def begin_turn(self, message: str) -> None:
        """Ends the turn before, and takes the user's new message."""
        self._handle.now("begin_turn", {"message": message})

    def end_turn(self) -> None:
        """Ends the grants of the skills invoked so far, and the open requests. Their hooks stay."""
        self._handle.now("end_turn")

    def forget_prompts(self) -> None:
        """Says that earlier prompts have left the model's context, so that a repeated call gets the full text."""
        self._handle.now("forget_prompts")

    def open_requests(self) -> list[OpenRequest]:
        """Returns the requests of this turn that wait for an answer, oldest first."""
        return decode(list[OpenRequest], self._handle.now("open_requests").value)

    def save(self) -> str:
        """Returns the session for `Rack.restore`. It holds grants, so keep it where users cannot change it."""
        return str(self._handle.now("save").value)


class BaseFork:
    def __init__(self, handle: Handle, form: dict[str, Any]) -> None:
        self._handle = handle
        self.id: str = form["id"]
        self.agent_type: str | None = form["agent_type"]
        self.may_run_in_background: bool = form["background"]

    def cancel(self) -> None:
        """Ends the run with the kind "cancelled", even if it has not begun."""
        self._handle.now("cancel")


@dataclass(frozen=True)
class Invocation(Invoked, Generic[F]):
    """An invoked skill. Add its `messages` to the conversation or, if it has a `fork`, run that."""

    fork: F | None


@dataclass(frozen=True)
class ToolAnswer(Generic[F]):
    """The answer to a skill tool. Give the model `text`, unless the invocation has a fork to run."""

    text: str
    invocation: Invocation[F] | None


def invocation(fork_type: type[F], form: dict[str, Any], fork: Handle | None) -> Invocation[F]:
    return Invocation(**vars(decode(Invoked, form)), fork=fork_type(fork, form["fork"]) if fork else None)


def tool_answer(fork_type: type[F], reply: Reply) -> ToolAnswer[F]:
    form = reply.value["invocation"]
    return ToolAnswer(reply.value["text"], form and invocation(fork_type, form, reply.made))


def tool_call(tool: str, input: object, call_id: str | None, **more: object) -> dict[str, object]:
    return {"tool": tool, "input": input, "call_id": call_id, **more}
