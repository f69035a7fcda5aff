"""What a host gives skillrack: options, sources and callbacks. In `skillrack.aio` a callback may be async."""

from __future__ import annotations

import inspect
import os
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

from ._engine import Callbacks
from ._json import decode
from ._types import Approval, ApprovalRequest, BodyRequest, Command, Error, HookCall, Output, Trust, Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")
MaybeAwaitable: TypeAlias = T | Awaitable[T]
StrPath = str | os.PathLike[str]
Watch = Literal["off", "events", "poll"]
Start = Literal["eager", "background", "on_demand"]

RELEASE_DIR = Path(__file__).absolute().parent / "_release"
"""Holds the program and the source libraries."""


class Source(Protocol):
    """A source of skills that is written in Python, such as a database.

    It may also have `files(name)`, which returns a skill's other files as a mapping from path to contents.
    """

    def list(self) -> MaybeAwaitable[Mapping[str, str] | Iterable[str]]:
        """Returns each skill's SKILL.md by its name. With only names, `get` is called for each."""

    def get(self, name: str, /) -> MaybeAwaitable[str | bytes | None]:
        """Returns one skill's SKILL.md, or None if it is gone."""


@dataclass(frozen=True)
class HostSkill:
    """A skill that is defined in code, by the text of its SKILL.md."""

    name: str
    text: str
    files: Mapping[str, str | bytes] = field(default_factory=dict)
    body: Callable[[BodyRequest], MaybeAwaitable[str]] | None = None
    """Computes the body on each call. The result is never searched for shell or placeholders."""


@dataclass(frozen=True)
class ToolMapping:
    """Says which tool of the rules, such as `Bash` or `Read`, one of the host's own stands for."""

    tool: str
    stands_for: str
    fields: Mapping[str, str] = field(default_factory=dict)
    """By the host's name for an input, the rules' name."""
    root: StrPath | None = None
    """If the tool's paths are virtual, the folder that `/` stands for."""


@dataclass(frozen=True)
class Sandbox:
    """Confines skills' commands and hooks. `sandbox=True` is `Sandbox()`. It needs Linux and bubblewrap."""

    scope: Literal["project", "own_folders"] = "project"
    """With "project" a command reads the machine and writes in the project. With "own_folders" it sees only
    the system's programs and its skill's folder."""
    read: Sequence[StrPath] = ()
    write: Sequence[StrPath] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)


class MountOptions(TypedDict, total=False):
    """What the host decides about a source."""

    priority: int
    trust: Trust
    sandbox: bool | Sandbox
    qualify_clashes: str
    start: Start
    deadline: float
    required: bool
    shared: bool
    never_cut: bool


@dataclass(frozen=True, repr=False)
class Mount:
    """A source, with what the host decides about it. Make one with `library`, `skills` or `source`."""

    _form: dict[str, object]
    _callbacks: Callbacks

    @classmethod
    def library(
        cls,
        file: StrPath,
        *,
        name: str | None = None,
        options: Mapping[str, Any] | None = None,
        sha256: str | None = None,
        isolated: bool | None = None,
        memory_limit: int | None = None,
        **mount: Unpack[MountOptions],
    ) -> Mount:
        """Mounts a vendor's shared library. Its trust is "remote" unless `trust` says otherwise."""
        library = {"library": file, "sha256": sha256, "isolated": isolated, "memory_limit": memory_limit}
        return cls({**library, "name": name, "options": options, **mount}, {})

    @classmethod
    def skills(cls, name: str, skills: Iterable[HostSkill], **mount: Unpack[MountOptions]) -> Mount:
        """Mounts skills that are defined in code. Their trust is "local"."""
        by_name = {skill.name: skill for skill in skills}
        bodies = {key: skill.body for key, skill in by_name.items() if skill.body}
        forms = [
            {"name": it.name, "text": it.text, "files": it.files, "computed": it.name in bodies}
            for it in by_name.values()
        ]
        callbacks = {"skill.body": lambda request: bodies[request["skill"]](decode(BodyRequest, request))}
        return cls({"name": name, "skills": forms, **mount}, callbacks)

    @classmethod
    def source(cls, name: str, source: Source, **mount: Unpack[MountOptions]) -> Mount:
        """Mounts a source that is written in Python. Its trust is "remote" unless `trust` says otherwise."""
        files: Callable[[str], object] = getattr(source, "files", lambda _: {})
        callbacks: Callbacks = {
            "source.list": lambda _: _entries(source.list()),
            "source.get": lambda request: source.get(request["name"]),
            "source.files": lambda request: files(request["name"]),
        }
        return cls({"name": name, "custom": True, **mount}, callbacks)


def _entries(listed: object) -> object:
    async def awaited(listed: Awaitable[object]) -> object:
        return _entries(await listed)

    if inspect.isawaitable(listed):
        return awaited(listed)
    if isinstance(listed, Mapping):
        return [{"name": name, "text": text} for name, text in listed.items()]
    if isinstance(listed, Iterable) and not isinstance(listed, str | bytes):
        return [{"name": name} for name in listed]
    return listed


class RackOptions(TypedDict, total=False):
    """The options of `Rack.open`. A relative path is taken from the rack's working directory."""

    trust: bool
    managed_dir: StrPath | None
    standard_sources: bool
    bare: bool
    add_dirs: Sequence[StrPath]
    skills_dirs: Sequence[StrPath]
    plugin_dirs: Sequence[StrPath]
    mcp_configs: Sequence[StrPath]
    mcp_servers: Mapping[str, Any]
    mcp_start: Start
    sources: Sequence[Mount]
    """More mounts, beside the standard sources."""
    without: Sequence[str]
    allow: Sequence[str]
    deny: Sequence[str]
    flags: Mapping[str, bool]
    watch: Watch
    env: Mapping[str, StrPath]
    inherit_env: bool
    keep_extracted_files: bool
    """Leave skills' extracted files on disk when the rack closes."""
    sandbox: bool | Sandbox
    """Confine the skills' commands and hooks."""
    isolated: bool
    """Run each vendor's library in a process of its own."""
    semantic: bool
    """Also rank searches by meaning. The default model is downloaded once."""
    model: StrPath
    """The folder of a model to rank by, in place of the default."""
    search_cache: bool
    """Keep the search index on disk."""
    executor: Callable[[Command], MaybeAwaitable[Output]] | None
    hook_handler: Callable[[HookCall], MaybeAwaitable[Mapping[str, Any] | None]] | None
    audit: Callable[[dict[str, Any]], object] | None


class SessionOptions(TypedDict, total=False):
    """The options of `Rack.session` and `Rack.restore`."""

    id: str
    attributes: Mapping[str, Any]
    approver: Callable[[ApprovalRequest], MaybeAwaitable[Approval]] | None
    defer_approvals: bool
    tool_mappings: Sequence[ToolMapping]
    unnamed_tools: Verdict
    only_skills: Collection[str]
    without_shell: bool
    effort: Literal["low", "medium", "high", "xhigh", "max"]
    hook_fields: Mapping[str, Any]


_REQUESTS: dict[str, type] = {
    "approver": ApprovalRequest,
    "executor": Command,
    "hook_handler": HookCall,
    "audit": dict,
}


def split_callbacks(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Callable[[Any], object]]]:
    """Returns the options with `true` in place of each callback, and the callbacks."""

    def decoding(name: str) -> Callable[[Any], object]:
        if not callable(callback := options[name]):
            raise Error("invalid_input", f"`{name}` must be a function")
        return lambda request: callback(decode(_REQUESTS[name], request))

    callbacks = {name: decoding(name) for name in _REQUESTS if options.get(name) is not None}
    return {**options, **dict.fromkeys(callbacks, True)}, callbacks


def mount_arguments(mount: Mount) -> tuple[dict[str, object], Callbacks]:
    if not isinstance(mount, Mount):
        raise Error("invalid_input", "a source must be a Mount")
    return mount._form, mount._callbacks


def rack_arguments(cwd: StrPath, options: RackOptions) -> tuple[dict[str, Any], Callbacks]:
    args, callbacks = split_callbacks(options)
    sources = options.get("sources") or []
    mounts = [mount_arguments(mount) for mount in (sources if isinstance(sources, Iterable) else [sources])]

    def of_source(name: str) -> Callable[[Any], object]:
        # Of two sources with one name, the core mounts the first.
        owners = [(form["name"], own[name]) for form, own in mounts if name in own]
        return lambda request: next(own for source, own in owners if source == request["source"])(request)

    callbacks.update({name: of_source(name) for _, own in mounts for name in own})
    return {
        **args,
        "cwd": cwd,
        "release_dir": RELEASE_DIR,
        "sources": [form for form, _ in mounts],
    }, callbacks
