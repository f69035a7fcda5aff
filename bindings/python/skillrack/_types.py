"""What skillrack returns, raises and hands to callbacks. The fields are those of the program's JSON."""

from dataclasses import dataclass
from typing import Any, Literal

Caller = Literal["user", "model"]
Verdict = Literal["allow", "ask", "deny"]
Trust = Literal["local", "project", "remote"]
Approval = bool | Literal["once", "for_session", "refused"]
"""The user's answer. `True` is "once", and `False` is "refused"."""


@dataclass(frozen=True)
class Skill:
    """A skill, whether or not it may be invoked."""

    name: str
    alias: str | None
    description: str | None
    when_to_use: str | None
    argument_hint: str | None
    source: str
    path: str | None
    status: str
    user_invocable: bool
    model_invocable: bool
    causes: list[str] | None = None
    """Why it is shadowed, dormant or disabled."""


@dataclass(frozen=True)
class Listed:
    """One line of a listing."""

    name: str
    alias: str | None
    text: str | None


@dataclass(frozen=True)
class Listing:
    """The list of skills for the model, and what the budget did to it."""

    text: str
    budget: int
    used: int
    entries: list[Listed]
    shortened: list[str]
    omitted: list[str]


@dataclass(frozen=True)
class Hit:
    """One result of a search. A higher score is better."""

    name: str
    score: float
    skill: Skill


@dataclass(frozen=True)
class Decision:
    """A verdict with its cause. Show `cause` to people, and branch on `reason`."""

    verdict: Verdict
    cause: str
    reason: str
    rule: str | None
    suggestions: list[str]
    """Allow rules that together would permit the call."""


@dataclass(frozen=True)
class PlannedCommand:
    """An embedded command that is ready to run."""

    command: str
    line: int
    decision: Decision


@dataclass(frozen=True)
class RequestedSkill:
    """All that approving an invocation would let a skill do."""

    name: str
    digest: str
    allowed_tools: list[str]
    hooks: list[dict[str, Any]]
    commands: list[PlannedCommand]


@dataclass(frozen=True)
class OpenRequest:
    """A call that waits for `Session.answer`. Its text comes from skills and models: escape it."""

    id: str
    session: str
    call_id: str | None
    caller: Caller
    tool: str
    input: Any
    """What would run, with any change that a hook made."""
    original_input: Any
    """The input with which to make the call again."""
    decision: Decision
    skill: RequestedSkill | None


@dataclass(frozen=True)
class ApprovalRequest:
    """A question for an approver. Its text comes from skills and models: escape it."""

    subject: Literal["skill", "command", "tool"]
    decision: Decision
    digest: str | None
    skill: Skill | None
    header: dict[str, Any] | None
    arguments: str | None
    command: str | None
    tool: str | None
    input: Any


@dataclass(frozen=True)
class HookOutcome:
    """What the hooks of one event said, taken together."""

    block: str | None
    """Why the event is blocked, for the model."""
    stop: str | None
    """Why the whole turn should stop, for the user."""
    context: list[str]
    """Text to add for the model."""
    messages: list[str]
    errors: list[str]
    updated_tool_output: Any
    """After PostToolUse, what the model should see in place of the tool's output, if anything."""
    variables: dict[str, str] | None
    """After SessionStart, the variables that its hooks exported."""


@dataclass(frozen=True)
class ToolCheck(Decision):
    """Whether a tool call may run. Run it with this `input`, which a hook may have changed."""

    tool: str
    input: Any
    call_id: str | None
    hooks: HookOutcome
    request: OpenRequest | None


@dataclass(frozen=True)
class Rendered:
    """A skill with its arguments in place, and what it changes until the turn ends."""

    name: str
    mode: Literal["inline", "fork"]
    prompt: str
    """The text for the model."""
    body: str
    skill_dir: str | None
    allowed_tools: list[str]
    disallowed_tools: list[str]
    model: str | None
    effort: str | None
    notes: list[str]


@dataclass(frozen=True)
class Message:
    """Text to add to the conversation."""

    role: Literal["tool_result", "user"]
    text: str


@dataclass(frozen=True)
class Invoked(Rendered):
    """A skill that has been invoked."""

    messages: list[Message]
    """What to add to the conversation. A fork has none."""


@dataclass(frozen=True)
class DryRun(Rendered):
    """What invoking a skill would do."""

    decision: Decision
    commands: list[PlannedCommand]


@dataclass(frozen=True)
class SkillFile:
    """One of a skill's files other than its SKILL.md."""

    path: str
    size: int
    executable: bool


@dataclass(frozen=True)
class ToolDefinition:
    """A tool to offer the model. `Session.call_tool` answers it."""

    name: str
    description: str
    input_schema: dict[str, Any]


@dataclass(frozen=True)
class SourceInfo:
    """A mounted source."""

    name: str
    id: str | None
    version: str | None
    priority: int
    trust: Trust
    library: str | None
    isolated: bool
    skills: int
    state: str
    error: str | None


@dataclass(frozen=True)
class Diagnostic:
    """Something that arose in loading settings, a source or a skill."""

    code: str
    severity: Literal["error", "warning", "hint"]
    message: str
    path: str | None
    line: int | None
    hint: str | None


@dataclass(frozen=True)
class Command:
    """A process for an executor to run. `argv` runs it, whether or not it is a script."""

    argv: list[str]
    shell: Literal["bash", "sh", "pwsh"] | None
    script: str | None
    cwd: str
    env: dict[str, str]
    inherit_env: bool
    """If false, `env` is all that the process may get."""
    stdin: str | None
    timeout: float
    merge_stderr: bool


@dataclass(frozen=True)
class Output:
    """What an executor returns. A status other than zero is no error of the executor's."""

    status: int
    stdout: str | bytes = ""
    stderr: str | bytes = ""


@dataclass(frozen=True)
class HookCall:
    """A hook whose type is not `command`. `input` is what a command hook would read."""

    event: str
    type: str
    config: dict[str, Any]
    input: dict[str, Any]


@dataclass(frozen=True)
class BodyRequest:
    """The call for which a skill's body is computed."""

    skill: str
    arguments: str
    caller: Caller
    session: str
    attributes: dict[str, Any]


@dataclass(frozen=True)
class AgentTask:
    """The work for a fork's agent. `prompt` is all that the agent is told."""

    prompt: str
    cwd: str
    agent_type: str | None
    model: str | None
    effort: str | None
    allowed_tools: list[str]
    env: dict[str, str]


@dataclass(frozen=True)
class Permit:
    """Whether a fork's agent may make a tool call. Run it with this `input`, or not at all."""

    tool: str
    input: Any
    refusal: str | None
    """Why it may not run, for the model."""


@dataclass(frozen=True)
class ForkResult:
    """What a fork came to. `text` is its agent's last message."""

    text: str
    tokens: int | None
    notes: list[str]


class Error(Exception):
    """A refusal or a failure. Branch on `kind`, such as "unknown_skill" or "permission_required"."""

    def __init__(
        self,
        kind: str,
        message: str,
        hint: str | None = None,
        suggestions: list[str] | None = None,
        request: OpenRequest | None = None,
    ) -> None:
        super().__init__(kind, message, hint, suggestions, request)
        self.kind = kind
        self.message = message
        self.hint = hint
        """What the user can do about it."""
        self.suggestions = suggestions or []
        """Allow rules that together would have permitted the call."""
        self.request = request
        """The question that the call waits on, in a session that defers approvals."""

    def __str__(self) -> str:
        return self.message
