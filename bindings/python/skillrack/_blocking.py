"""The blocking API. Waiting releases the GIL, and Ctrl-C cancels the call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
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


class Rack(BaseRack):
    """One working directory's sources and their current skills. Threads can share it."""

    @classmethod
    def open(cls, cwd: StrPath = ".", *, pool: Pool | None = None, **options: Unpack[RackOptions]) -> Self:
        """Loads the sources. One that fails costs only itself: see `diagnostics`."""
        opener = pool._handle if pool else root()
        return cls(opener.wait("open", *rack_arguments(cwd, options)).handle, bool(options.get("audit")))

    def session(self, **options: Unpack[SessionOptions]) -> Session:
        """Starts a conversation. It costs no I/O."""
        return Session(self._handle.now("session", *split_callbacks(options)))

    def restore(self, saved: str, **options: Unpack[SessionOptions]) -> Session:
        """Brings back a saved session. Give it its `approver` and `only_skills` again."""
        return Session(self._handle.wait("restore", *split_callbacks({**options, "saved": saved})))

    def events(self) -> Events:
        """Returns the changes from now on."""
        return Events(self._handle.now("subscribe").handle)

    def load_all(self) -> None:
        """Waits for the sources that start in the background or on demand, such as MCP servers."""
        self._handle.wait("load_all")

    def prepare_search(self) -> None:
        """Builds the search index now, and loads the model if search is semantic."""
        self._handle.wait("prepare_search")

    def reload(self) -> None:
        """Reads the settings and lists every source again."""
        self._handle.wait("reload")

    def add_source(self, mount: Mount) -> None:
        """Mounts a source. If it does not load, the rack is as it was."""
        self._handle.wait("add_source", *mount_arguments(mount))

    def replace_source(self, mount: Mount) -> None:
        """Puts a source in the place of the one with its name. If it cannot list, the old one stays."""
        self._handle.wait("replace_source", *mount_arguments(mount))

    def remove_source(self, name: str) -> None:
        """Takes a mount away."""
        self._handle.wait("remove_source", {"name": name})

    def set_priority(self, name: str, priority: int) -> None:
        """Changes a mount's priority. The higher keeps a contested name."""
        self._handle.wait("set_priority", {"name": name, "priority": priority})

    def close(self) -> None:
        """Ends pending calls, closes the sources, and waits for the audit callback."""
        self._handle.wait("close")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Pool(BasePool):
    """Lets racks share their sources and one watcher. Pass it to `Rack.open`."""

    def close(self) -> None:
        """Closes every source in the pool."""
        self._handle.wait("close")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Events(BaseEvents):
    """A rack's changes, each with its kind under "event". The iteration ends when the rack closes."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> dict[str, Any]:
        if (event := self._handle.wait("next").value) is None:
            raise StopIteration
        return dict(event)


class Session(BaseSession):
    """One conversation: the files that it touched, and the grants and hooks of its skills."""

    def invoke(
        self, name: str, args: str | Sequence[str] = "", *, by: Caller = "model", call_id: str | None = None
    ) -> Invocation[Fork]:
        """Fills in a skill and runs its embedded commands. Its grants and hooks then hold."""
        return invocation(
            Fork, *self._handle.wait("invoke", {"name": name, "args": args, "by": by, "call_id": call_id})
        )

    def dry_run(self, name: str, args: str | Sequence[str] = "", *, by: Caller = "model") -> DryRun:
        """Says what `invoke` would do. It runs nothing, and asks nobody."""
        return decode(DryRun, self._handle.wait("dry_run", {"name": name, "args": args, "by": by}).value)

    def search(self, query: str, *, limit: int = 10, by: Caller = "model") -> list[Hit]:
        """Ranks the skills that the caller may invoke, best first."""
        return decode(
            list[Hit], self._handle.wait("search", {"query": query, "limit": limit, "by": by}).value
        )

    def listing_for(
        self,
        message: str,
        *,
        context_tokens: int | None = None,
        width: int | None = None,
        format: Literal["lines", "xml"] = "lines",
    ) -> Listing:
        """Does as `listing`, and gives the budget first to the skills that fit this user message."""
        args = {"message": message, "context_tokens": context_tokens, "width": width, "format": format}
        return decode(Listing, self._handle.wait("listing_for", args).value)

    def suggest(self, message: str) -> list[Hit]:
        """Returns the few skills that are worth showing the model for this user message."""
        return decode(list[Hit], self._handle.wait("suggest", {"message": message}).value)

    def touch(self, files: Iterable[StrPath]) -> list[Skill]:
        """Says that the model has read or written these files, and returns the skills that this brings."""
        return decode(list[Skill], self._handle.wait("touch", {"files": files}).value)

    def call_tool(
        self, tool: str, input: Mapping[str, Any], *, call_id: str | None = None
    ) -> ToolAnswer[Fork]:
        """Answers the model's call of one of the `tool_definitions`, with all its checks."""
        return tool_answer(Fork, self._handle.wait("call_tool", tool_call(tool, input, call_id)))

    def check_tool(self, tool: str, input: Mapping[str, Any], *, call_id: str | None = None) -> ToolCheck:
        """Says whether another tool call may run, by the hooks, rules, grants and approver."""
        return decode(ToolCheck, self._handle.wait("check_tool", tool_call(tool, input, call_id)).value)

    def after_tool(
        self, tool: str, input: Mapping[str, Any], response: object, *, call_id: str | None = None
    ) -> HookOutcome:
        """Runs the PostToolUse hooks for a call that has succeeded."""
        return decode(
            HookOutcome,
            self._handle.wait("after_tool", tool_call(tool, input, call_id, response=response)).value,
        )

    def fire(self, event: str, fields: Mapping[str, Any] | None = None) -> HookOutcome:
        """Runs the hooks for an event, such as "UserPromptSubmit" with `{"prompt": ...}`."""
        return decode(HookOutcome, self._handle.wait("fire", {"event": event, "fields": fields}).value)

    def answer(self, request_id: str, approval: Approval) -> OpenRequest:
        """Answers an open request. It runs nothing: make the same call again."""
        return decode(
            OpenRequest, self._handle.wait("answer", {"request": request_id, "approval": approval}).value
        )

    def contents(self, skill: str) -> dict[str, Any]:
        """Returns a skill's header fields, its unrendered "body" and its "commands"."""
        return dict(self._handle.wait("contents", {"skill": skill}).value)

    def files(self, skill: str) -> list[SkillFile]:
        """Lists a skill's files other than its SKILL.md."""
        return decode(list[SkillFile], self._handle.wait("files", {"skill": skill}).value)

    def read_file(self, skill: str, path: str) -> bytes:
        """Reads one of a skill's files."""
        return decode_bytes(self._handle.wait("read_file", {"skill": skill, "path": path}).value)


class Fork(BaseFork):
    """A skill that waits for an agent of its own. Its grants and hooks hold only inside it."""

    @property
    def session(self) -> Session:
        """The fork's own session, in which its agent invokes further skills."""
        return Session(self._handle.now("session"))

    def run(
        self,
        agent: Callable[[AgentTask, Fork], str],
        *,
        max_tokens: int | None = None,
        deadline: float | None = None,
    ) -> ForkResult:
        """Calls `agent`, which asks `permit` before each tool call and returns its last message."""
        callbacks = {"agent": lambda task: agent(decode(AgentTask, task), self)}
        return decode(
            ForkResult,
            self._handle.wait("run", {"max_tokens": max_tokens, "deadline": deadline}, callbacks).value,
        )

    def permit(self, tool: str, input: Mapping[str, Any], *, call_id: str | None = None) -> Permit:
        """Says whether the agent may make a tool call. It raises once the run has ended."""
        return decode(Permit, self._handle.wait("permit", tool_call(tool, input, call_id)).value)

    def tool_finished(
        self, tool: str, input: Mapping[str, Any], response: object, *, call_id: str | None = None
    ) -> None:
        """Says that one of the agent's tool calls has succeeded."""
        self._handle.wait("tool_finished", tool_call(tool, input, call_id, response=response))

    def progress(self, *, tokens: int | None = None, note: str | None = None) -> None:
        """Reports the size of the agent's context, which is held to `max_tokens`, or a note for the user."""
        self._handle.wait("progress", {"tokens": tokens, "note": note})
