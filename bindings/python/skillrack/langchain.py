"""Skills for LangChain's `create_agent`, and for deepagents. Install `skillrack[langchain]`."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
)
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import StructuredTool
from langgraph.func import task
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt
from typing_extensions import NotRequired, Unpack

from ._adapter import Conversation, Skills, Step, as_text, complete, unanswered
from ._base import BaseRack, tool_definitions
from ._options import SessionOptions, StrPath, ToolMapping
from ._types import AgentTask

__all__ = ["SkillsMiddleware", "SkillsState", "deepagents_tools"]

Update = dict[str, Any]
ToolResult = ToolMessage | Command[Any]


class SkillsState(AgentState[Any]):
    """Both keys are private, so that no input can bring grants of its own."""

    skillrack_session: NotRequired[Annotated[str, PrivateStateAttr]]
    skillrack_steps: NotRequired[Annotated[dict[str, Step], PrivateStateAttr]]
    """What was decided about each call of the latest model message, by its id."""


class SkillsMiddleware(AgentMiddleware[SkillsState, Any, Any]):
    """Adds the listing and the skill tools, and puts the agent's other tool calls through grants and hooks.

    With deepagents, also pass `skills=[]`. This then takes the place of deepagents' middleware of the same
    name, which is how its default sub-agent inherits it.

    `fork_agent` builds the agent for a `context: fork` skill. It must use the middleware that it is given.
    """

    state_schema = SkillsState

    # Tools run in parallel, and their updates of one session could not be merged. So the session changes
    # only between them: every call is decided in order after the model, and followed up before the next.

    def __init__(
        self,
        rack: BaseRack,
        *,
        fork_agent: Callable[[AgentTask, "SkillsMiddleware"], Runnable[Any, Any]] | None = None,
        context_tokens: int = 200_000,
        **session: Unpack[SessionOptions],
    ) -> None:
        self._awaited = Skills(rack, context_tokens, session)
        self._blocking = self._awaited.blocking()
        self._fork_agent = fork_agent
        # They have no function, since `wrap_tool_call` answers them.
        self.tools = [
            StructuredTool(name=it.name, description=it.description, args_schema=it.input_schema)
            for it in tool_definitions()
        ]

    def before_agent(self, state: SkillsState, runtime: Runtime[Any]) -> Update:
        return complete(_begin_turn(self._blocking, state))

    async def abefore_agent(self, state: SkillsState, runtime: Runtime[Any]) -> Update:
        return await _begin_turn(self._awaited, state)

    def before_model(self, state: SkillsState, runtime: Runtime[Any]) -> Update | None:
        return complete(_follow_up(self._blocking, state))

    async def abefore_model(self, state: SkillsState, runtime: Runtime[Any]) -> Update | None:
        return await _follow_up(self._awaited, state)

    def after_agent(self, state: SkillsState, runtime: Runtime[Any]) -> Update | None:
        return self.before_model(state, runtime)

    async def aafter_agent(self, state: SkillsState, runtime: Runtime[Any]) -> Update | None:
        return await self.abefore_model(state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(complete(_with_listing(self._blocking, request)))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await _with_listing(self._awaited, request))

    def after_model(self, state: SkillsState, runtime: Runtime[Any]) -> Update:
        return complete(self._decide_all(self._blocking, state))

    async def aafter_model(self, state: SkillsState, runtime: Runtime[Any]) -> Update:
        return await self._decide_all(self._awaited, state)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        conversation, outcome = complete(self._apply(self._blocking, request))
        with conversation.as_parent():
            return outcome if isinstance(outcome, ToolMessage) else handler(outcome)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        conversation, outcome = await self._apply(self._awaited, request)
        with conversation.as_parent():
            return outcome if isinstance(outcome, ToolMessage) else await handler(outcome)

    async def _decide_all(self, skills: Skills, state: SkillsState) -> Update:
        saved, steps = state.get("skillrack_session"), {}
        message, results = _latest_exchange(state["messages"])
        if message and message.usage_metadata:
            await skills.report_tokens(message.usage_metadata["total_tokens"])
        for call in message.tool_calls if message else []:
            if call["id"] in results:
                continue
            step, saved = await self._decide_once(skills, saved, call, None)
            while step["action"] == "ask":
                step, saved = await self._decide_once(skills, saved, call, _ask(step))
            steps[call["id"]] = {**step, "tool": call["name"], "args": call["args"]}
        return {"skillrack_session": saved, "skillrack_steps": steps}

    async def _decide_once(
        self, skills: Skills, saved: str | None, call: ToolCall, approval: bool | None
    ) -> tuple[Step, str]:
        """A resumed node runs again from its start, but a task's result is kept: no hook or command repeats."""

        # The result shows in a stream of updates, whose readers expect a dict.
        async def skillrack_step() -> Update:
            conversation = await skills.open(saved)
            return {"step": await self._decide(conversation, call, approval), "session": conversation.save()}

        def skillrack_blocking_step() -> Update:
            return complete(skillrack_step())

        kept = (
            task(skillrack_blocking_step)().result() if skills.is_blocking else await task(skillrack_step)()
        )
        return kept["step"], kept["session"]

    async def _decide(self, conversation: Conversation, call: ToolCall, approval: bool | None) -> Step:
        async def sub_agent(work: AgentTask) -> str:
            if self._fork_agent is None:
                raise NotImplementedError("this app has given SkillsMiddleware no `fork_agent`")
            agent, start = self._fork_agent(work, self), {"messages": [HumanMessage(work.prompt)]}
            result = agent.invoke(start) if conversation.skills.is_blocking else await agent.ainvoke(start)
            return str(result["messages"][-1].text)

        step, fork = await conversation.before(call["name"], call["args"], call["id"], approval)
        return await conversation.run_fork(fork, sub_agent) if fork else step

    async def _apply(
        self, skills: Skills, request: ToolCallRequest
    ) -> tuple[Conversation, ToolMessage | ToolCallRequest]:
        call, conversation = request.tool_call, await skills.open(request.state.get("skillrack_session"))
        step = request.state.get("skillrack_steps", {}).get(call["id"])
        if step is None or (step["tool"], step["args"]) != (call["name"], call["args"]):
            # Other middleware has changed the call since it was decided.
            step = unanswered(await self._decide(conversation, call, None))
        if step["action"] == "run":
            return conversation, request.override(tool_call={**call, "args": step["input"]})
        status = "error" if step["is_error"] else "success"
        return conversation, ToolMessage(
            step["text"], name=call["name"], tool_call_id=call["id"], status=status
        )


def deepagents_tools(root: StrPath | None = None) -> list[ToolMapping]:
    """Returns `tool_mappings` that put deepagents' shell and file tools under the rules for Bash, Read and so on.

    `root` is the backend's `root_dir`, if its paths are virtual.
    """
    files = {
        "read_file": "Read",
        "write_file": "Write",
        "edit_file": "Edit",
        "ls": "Glob",
        "glob": "Glob",
        "grep": "Grep",
    }
    return [
        ToolMapping("execute", "Bash"),
        *(ToolMapping(own, known, root=root) for own, known in files.items()),
    ]


async def _begin_turn(skills: Skills, state: SkillsState) -> Update:
    message = next((it.text for it in reversed(state["messages"]) if isinstance(it, HumanMessage)), "")
    conversation = await skills.open(state.get("skillrack_session"), message)
    return {"skillrack_session": conversation.save(), "skillrack_steps": {}}


async def _with_listing(skills: Skills, request: ModelRequest[Any]) -> ModelRequest[Any]:
    state: Any = request.state
    if not (listing := (await skills.open(state.get("skillrack_session"))).system_prompt()):
        return request
    system = request.system_message
    return request.override(system_message=_extended(system, [listing]) if system else SystemMessage(listing))


async def _follow_up(skills: Skills, state: SkillsState) -> Update | None:
    if not (steps := state.get("skillrack_steps")):
        return None
    conversation, changed = await skills.open(state.get("skillrack_session")), []
    for call_id, result in _latest_exchange(state["messages"])[1].items():
        step = steps.get(call_id)
        if step and step["action"] == "run" and result.status == "success":
            output, added = await conversation.after(step["tool"], step, call_id, result.content)
            if output is not None:
                result = result.model_copy(update={"content": as_text(output)})
            if output is not None or added:
                changed.append(_extended(result, added))
    return {"skillrack_session": conversation.save(), "skillrack_steps": {}, "messages": changed}


def _ask(step: Step) -> bool:
    """Pauses in the form of LangChain's HumanInTheLoopMiddleware, so that an interface for that one works."""
    request = step["request"]
    action = {"name": request["tool"], "args": request["input"], "description": step["question"]}
    review = {"action_name": request["tool"], "allowed_decisions": ["approve", "reject"]}
    match interrupt({"action_requests": [action], "review_configs": [review], "skillrack_request": request}):
        case {"decisions": [{"type": "approve"}]}:
            return True
        case _:
            return False


def _latest_exchange(messages: list[AnyMessage]) -> tuple[AIMessage | None, dict[str, ToolMessage]]:
    """Returns the model's last message, and the results that follow it by the id of their call."""
    for index in reversed(range(len(messages))):
        if isinstance(message := messages[index], AIMessage):
            return message, {it.tool_call_id: it for it in messages[index:] if isinstance(it, ToolMessage)}
    return None, {}


def _extended(message: Any, texts: list[str]) -> Any:
    if isinstance(message.content, str):
        return message.model_copy(update={"content": "\n\n".join([message.content, *texts])})
    blocks = [{"type": "text", "text": f"\n\n{text}"} for text in texts]
    return message.model_copy(update={"content": [*message.content, *blocks]})
