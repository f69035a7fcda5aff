"""The asyncio API. Cancelling a task cancels its call, with its processes and async callbacks."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Generator, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from ._base import (
    BaseEvents,
    BaseFork,
    BasePool,
    BaseRack,
    BaseSession,
    Invocation,
    ToolAnswer,
    invocation,
    tool_answer,
    tool_call,
)
from ._engine import root
from ._json import decode, decode_bytes
from ._options import (
    MaybeAwaitable,
    Mount,
    RackOptions,
    SessionOptions,
    StrPath,
    mount_arguments,
    rack_arguments,
    split_callbacks,
)
from ._types import (
    AgentTask,
    Approval,
    Caller,
    DryRun,
    ForkResult,
    Hit,
    HookOutcome,
    Listing,
    OpenRequest,
    Permit,
    Skill,
    SkillFile,
    ToolCheck,
)

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

__all__ = ["Events", "Fork", "Opening", "Pool", "Rack", "Session"]


class Rack(BaseRack):
    """One working directory's sources and their current skills. Threads can share it."""

    @classmethod
    def open(cls, cwd: StrPath = ".", *, pool: Pool | None = None, **options: Unpack[RackOptions]) -> Opening:
        """Loads the sources. Await the result, or use it in `async with`."""
        opener = pool._handle if pool else root()

        async def opened() -> Rack:
            reply = await opener.run("open", *rack_arguments(cwd, options))
            return cls(reply.handle, bool(options.get("audit")))

        return Opening(opened())

    def session(self, **options: Unpack[SessionOptions]) -> Session:
        """Starts a conversation. It costs no I/O."""
        return Session(self._handle.now("session", *split_callbacks(options)))

    async def restore(self, saved: str, **options: Unpack[SessionOptions]) -> Session:
        """Brings back a saved session. Give it its `approver` and `only_skills` again."""
        return Session(await self._handle.run("restore", *split_callbacks({**options, "saved": saved})))

    def events(self) -> Events:
        """Returns the changes from now on."""
        return Events(self._handle.now("subscribe").handle)

    async def load_all(self) -> None:
        """Waits for the sources that start in the background or on demand, such as MCP servers."""
        await self._handle.run("load_all")

    async def prepare_search(self) -> None:
        """Builds the search index now, and loads the model if search is semantic."""
        await self._handle.run("prepare_search")

    async def reload(self) -> None:
        """Reads the settings and lists every source again."""
        await self._handle.run("reload")

    async def add_source(self, mount: Mount) -> None:
        """Mounts a source. If it does not load, the rack is as it was."""
        await self._handle.run("add_source", *mount_arguments(mount))

    async def replace_source(self, mount: Mount) -> None:
        """Puts a source in the place of the one with its name. If it cannot list, the old one stays."""
        await self._handle.run("replace_source", *mount_arguments(mount))

    async def remove_source(self, name: str) -> None:
        """Takes a mount away."""
        await self._handle.run("remove_source", {"name": name})

    async def set_priority(self, name: str, priority: int) -> None:
        """Changes a mount's priority. The higher keeps a contested name."""
        await self._handle.run("set_priority", {"name": name, "priority": priority})

    async def close(self) -> None:
        """Ends pending calls, closes the sources, and waits for the audit callback."""
        await self._handle.run("close")

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Opening(Coroutine[Any, Any, Rack]):
    """A rack that is being opened: a coroutine that is also an async context manager."""

    def __init__(self, opened: Coroutine[Any, Any, Rack]) -> None:
        self._opened = opened

    def __await__(self) -> Generator[Any, None, Rack]:
        return self._opened.__await__()

    def send(self, value: Any) -> Any:
        return self._opened.send(value)

    def throw(self, *error: Any) -> Any:
        return self._opened.throw(*error)

    def close(self) -> None:
        self._opened.close()

    async def __aenter__(self) -> Rack:
        self._rack = await self._opened
        return self._rack

    async def __aexit__(self, *_: object) -> None:
        await self._rack.close()


class Pool(BasePool):
    """Lets racks share their sources and one watcher. Pass it to `Rack.open`."""

    async def close(self) -> None:
        """Closes every source in the pool."""
        await self._handle.run("close")

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Events(BaseEvents):
    """A rack's changes, each with its kind under "event". The iteration ends when the rack closes."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> dict[str, Any]:
        if (event := (await self._handle.run("next")).value) is None:
            raise StopAsyncIteration
        return dict(event)


class Session(BaseSession):
    """One conversation: the files that it touched, and the grants and hooks of its skills."""

    async def invoke(
        self, name: str, args: str | Sequence[str] = "", *, by: Caller = "model", call_id: str | None = None
    ) -> Invocation[Fork]:
        """Fills in a skill and runs its embedded commands. Its grants and hooks then hold."""
        return invocation(
            Fork,
            *(await self._handle.run("invoke", {"name": name, "args": args, "by": by, "call_id": call_id})),
        )

    async def dry_run(self, name: str, args: str | Sequence[str] = "", *, by: Caller = "model") -> DryRun:
        """Says what `invoke` would do. It runs nothing, and asks nobody."""
        return decode(
            DryRun, (await self._handle.run("dry_run", {"name": name, "args": args, "by": by})).value
        )

    async def search(self, query: str, *, limit: int = 10, by: Caller = "model") -> list[Hit]:
        """Ranks the skills that the caller may invoke, best first."""
        return decode(
            list[Hit], (await self._handle.run("search", {"query": query, "limit": limit, "by": by})).value
        )

    async def listing_for(
        self,
        message: str,
        *,
        context_tokens: int | None = None,
        width: int | None = None,
        format: Literal["lines", "xml"] = "lines",
    ) -> Listing:
        """Does as `listing`, and gives the budget first to the skills that fit this user message."""
        args = {"message": message, "context_tokens": context_tokens, "width": width, "format": format}
        return decode(Listing, (await self._handle.run("listing_for", args)).value)

    async def suggest(self, message: str) -> list[Hit]:
        """Returns the few skills that are worth showing the model for this user message."""
        return decode(list[Hit], (await self._handle.run("suggest", {"message": message})).value)

    async def touch(self, files: Iterable[StrPath]) -> list[Skill]:
        """Says that the model has read or written these files, and returns the skills that this brings."""
        return decode(list[Skill], (await self._handle.run("touch", {"files": files})).value)

    async def call_tool(
        self, tool: str, input: Mapping[str, Any], *, call_id: str | None = None
    ) -> ToolAnswer[Fork]:
        """Answers the model's call of one of the `tool_definitions`, with all its checks."""
        return tool_answer(Fork, await self._handle.run("call_tool", tool_call(tool, input, call_id)))

    async def check_tool(
        self, tool: str, input: Mapping[str, Any], *, call_id: str | None = None
    ) -> ToolCheck:
        """Says whether another tool call may run, by the hooks, rules, grants and approver."""
        return decode(
            ToolCheck, (await self._handle.run("check_tool", tool_call(tool, input, call_id))).value
        )

    async def after_tool(
        self, tool: str, input: Mapping[str, Any], response: object, *, call_id: str | None = None
    ) -> HookOutcome:
        """Runs the PostToolUse hooks for a call that has succeeded."""
        return decode(
            HookOutcome,
            (await self._handle.run("after_tool", tool_call(tool, input, call_id, response=response))).value,
        )

    async def fire(self, event: str, fields: Mapping[str, Any] | None = None) -> HookOutcome:
        """Runs the hooks for an event, such as "UserPromptSubmit" with `{"prompt": ...}`."""
        return decode(HookOutcome, (await self._handle.run("fire", {"event": event, "fields": fields})).value)

    async def answer(self, request_id: str, approval: Approval) -> OpenRequest:
        """Answers an open request. It runs nothing: make the same call again."""
        return decode(
            OpenRequest,
            (await self._handle.run("answer", {"request": request_id, "approval": approval})).value,
        )

    async def contents(self, skill: str) -> dict[str, Any]:
        """Returns a skill's header fields, its unrendered "body" and its "commands"."""
        return dict((await self._handle.run("contents", {"skill": skill})).value)

    async def files(self, skill: str) -> list[SkillFile]:
        """Lists a skill's files other than its SKILL.md."""
        return decode(list[SkillFile], (await self._handle.run("files", {"skill": skill})).value)

    async def read_file(self, skill: str, path: str) -> bytes:
        """Reads one of a skill's files."""
        return decode_bytes((await self._handle.run("read_file", {"skill": skill, "path": path})).value)


class Fork(BaseFork):
    """A skill that waits for an agent of its own. Its grants and hooks hold only inside it."""

    @property
    def session(self) -> Session:
        """The fork's own session, in which its agent invokes further skills."""
        return Session(self._handle.now("session"))

    async def run(
        self,
        agent: Callable[[AgentTask, Fork], MaybeAwaitable[str]],
        *,
        max_tokens: int | None = None,
        deadline: float | None = None,
    ) -> ForkResult:
        """Calls `agent`, which asks `permit` before each tool call and returns its last message."""
        callbacks = {"agent": lambda task: agent(decode(AgentTask, task), self)}
        return decode(
            ForkResult,
            (
                await self._handle.run("run", {"max_tokens": max_tokens, "deadline": deadline}, callbacks)
            ).value,
        )

    async def permit(self, tool: str, input: Mapping[str, Any], *, call_id: str | None = None) -> Permit:
        """Says whether the agent may make a tool call. It raises once the run has ended."""
        return decode(Permit, (await self._handle.run("permit", tool_call(tool, input, call_id))).value)

    async def tool_finished(
        self, tool: str, input: Mapping[str, Any], response: object, *, call_id: str | None = None
    ) -> None:
        """Says that one of the agent's tool calls has succeeded."""
        await self._handle.run("tool_finished", tool_call(tool, input, call_id, response=response))

    async def progress(self, *, tokens: int | None = None, note: str | None = None) -> None:
        """Reports the size of the agent's context, which is held to `max_tokens`, or a note for the user."""
        await self._handle.run("progress", {"tokens": tokens, "note": note})
