"""Skills for the OpenAI Agents SDK. Install `skillrack[openai-agents]`."""

import asyncio
import contextlib
import copy
import inspect
import json
import warnings
import weakref
from collections.abc import AsyncIterator, Callable, MutableMapping
from typing import Any, TypeVar

from agents import Agent, FunctionTool, RunContextWrapper, Runner, Tool
from agents.tool_context import ToolContext
from pydantic_core import to_jsonable_python
from typing_extensions import Unpack

from ._adapter import Conversation, Skills, Step, as_text, unanswered
from ._base import BaseRack, tool_definitions
from ._engine import Handle
from ._options import SessionOptions
from ._types import AgentTask, Error

__all__ = ["with_skills"]

C = TypeVar("C")
ForkAgent = Callable[[AgentTask], Agent[Any]]

_KEY = "skillrack"
_locks = weakref.WeakValueDictionary[int, asyncio.Lock]()
"""By the id of a context, what makes its parallel calls change its session one at a time."""


def with_skills(
    agent: Agent[C],
    rack: BaseRack,
    *,
    fork_agent: ForkAgent | None = None,
    context_tokens: int = 200_000,
    **session: Unpack[SessionOptions],
) -> Agent[C]:
    """Returns a copy of `agent` with the listing and the skill tools, whose other tools meet grants and hooks.

    The agents in its `handoffs` get the same. The session is kept in the run's context, under the key or the
    attribute `skillrack`: pass the same context to each run of a conversation.

    `fork_agent` picks the agent for a `context: fork` skill. The default is the agent that invoked it.
    """
    return _guarded(agent, Skills(rack, context_tokens, session), fork_agent, {})


def _guarded(
    agent: Agent[C], skills: Skills, fork_agent: ForkAgent | None, done: dict[int, Agent[C]]
) -> Agent[C]:
    if id(agent) in done or isinstance(agent, _SkilledAgent):
        return done.get(id(agent), agent)
    guard = _Guard(agent, skills, fork_agent)
    guarded = done[id(agent)] = copy.copy(agent)
    # The SDK has no middleware, and an MCP server's tools appear only in a method. `clone` keeps the class.
    guarded.__class__ = type(type(agent).__name__, (_SkilledAgent, type(agent)), {"_guard": guard})
    guarded.tools = [guard.wrap(tool) for tool in [*agent.tools, *_skill_tools()]]
    guarded.handoffs = [
        _guarded(it, skills, fork_agent, done) if isinstance(it, Agent) else it for it in agent.handoffs
    ]
    return guarded


class _SkilledAgent(Agent[Any]):
    _guard: "_Guard"

    async def get_system_prompt(self, run_context: RunContextWrapper[Any]) -> str | None:
        parts = [await super().get_system_prompt(run_context), await self._guard.listing(run_context)]
        return "\n\n".join(filter(None, parts)) or None

    async def get_mcp_tools(self, run_context: RunContextWrapper[Any]) -> list[Tool]:
        return [self._guard.wrap(tool) for tool in await super().get_mcp_tools(run_context)]


class _Guard:
    def __init__(self, agent: Agent[Any], skills: Skills, fork_agent: ForkAgent | None) -> None:
        self._agent, self._skills, self._fork_agent = agent, skills, fork_agent
        self._forks: dict[str, Handle] = {}
        """Forks wait here until their tool runs, since only a tool is told the run's configuration."""

    async def listing(self, run: RunContextWrapper[Any]) -> str:
        message = None if run.usage.requests else _user_message(run.turn_input)
        async with self._conversation(run, message) as (conversation, _):
            return conversation.system_prompt()

    def wrap(self, tool: Tool) -> Tool:
        if not isinstance(tool, FunctionTool):
            warnings.warn(f"skillrack's rules and hooks do not reach the tool {tool.name}", stacklevel=2)
            return tool

        async def needs_approval(run: RunContextWrapper[Any], args: dict[str, Any], call_id: str) -> bool:
            async with self._conversation(run) as (conversation, steps):
                # The SDK may ask again, and a skill must not run twice.
                if steps.get(call_id, {}).get("action") not in ("reply", "fork"):
                    steps[call_id] = await self._decide(conversation, tool.name, args, call_id, None)
                if steps[call_id]["action"] != "run":
                    return bool(steps[call_id]["action"] == "ask")
                step = steps[call_id]
            own = (
                tool.needs_approval(run, step["input"], call_id)
                if callable(tool.needs_approval)
                else tool.needs_approval
            )
            return bool(await own if inspect.isawaitable(own) else own)

        async def invoke(run: ToolContext[Any], arguments: str) -> Any:
            return await self._invoke(tool, run, arguments)

        wrapped = copy.copy(tool)
        wrapped.needs_approval, wrapped.on_invoke_tool = needs_approval, invoke
        return wrapped

    async def _invoke(self, tool: FunctionTool, run: ToolContext[Any], arguments: str) -> Any:
        try:
            args = json.loads(arguments or "{}")
        except ValueError as error:
            return f"Error: the arguments are not JSON: {error}"
        call_id, is_approved = run.tool_call_id, run.is_tool_approved(tool.name, run.tool_call_id) or None
        async with self._conversation(run) as (conversation, steps):
            step = steps.pop(call_id, None)
            if step is None or (step["action"] == "fork" and step["id"] not in self._forks):
                # A tool that the user has approved for good comes here with no question asked.
                step = await self._decide(conversation, tool.name, args, call_id, None)
            if is_approved and step["action"] in ("run", "ask"):
                step = await self._decide(conversation, tool.name, args, call_id, True)
        if step["action"] == "fork":
            step = await conversation.run_fork(
                self._forks.pop(step["id"]), lambda task: self._sub_agent(run, task)
            )
        if (step := unanswered(step))["action"] == "reply":
            return step["text"]
        with conversation.as_parent():
            result = await tool.on_invoke_tool(
                run, json.dumps(step["input"]) if step["is_rewritten"] else arguments
            )
        response = to_jsonable_python(result, bytes_mode="base64", inf_nan_mode="strings", fallback=str)
        async with self._conversation(run) as (conversation, _):
            output, added = await conversation.after(tool.name, step, call_id, response)
        if output is None and not added:
            return result
        return "\n\n".join([as_text(response if output is None else output), *added])

    async def _decide(
        self, conversation: Conversation, tool: str, args: object, call_id: str, approval: bool | None
    ) -> Step:
        step, fork = await conversation.before(tool, args, call_id, approval)
        if not fork:
            return step
        fork_id = step["invocation"]["fork"]["id"]
        self._forks[fork_id] = fork
        return {"action": "fork", "id": fork_id}

    async def _sub_agent(self, run: ToolContext[Any], task: AgentTask) -> str:
        agent = (
            self._fork_agent(task) if self._fork_agent else self._agent.clone(handoffs=[], output_type=None)
        )
        agent = _guarded(agent, self._skills, self._fork_agent, {})
        result = await Runner.run(agent, task.prompt, context=run.context, run_config=run.run_config)
        run.usage.add(result.context_wrapper.usage)
        if result.interruptions:
            raise RuntimeError("one of its tools needs approval, and a fork cannot pause")
        return str(result.final_output)

    @contextlib.asynccontextmanager
    async def _conversation(
        self, run: RunContextWrapper[Any], message: str | None = None
    ) -> AsyncIterator[tuple[Conversation, dict[str, Step]]]:
        """Restores the session and the calls that are decided but not run, and saves them afterwards."""
        state = _state(run)
        if (parent := self._skills.parent()) and parent.fork:
            for request in run.usage.request_usage_entries[-1:]:
                await self._skills.report_tokens(request.total_tokens)
            yield await self._skills.open(None), state["steps"]
            return
        async with _locks.setdefault(id(state), asyncio.Lock()):
            if message is not None and not parent:
                state["steps"].clear()
            conversation = await self._skills.open(state["session"], message)
            try:
                yield conversation, state["steps"]
            finally:
                state["session"] = conversation.save()


def _state(run: RunContextWrapper[Any]) -> dict[str, Any]:
    if run.context is None:
        run.context = {}
    context = run.context
    is_mapping = isinstance(context, MutableMapping)
    if state := (context.get(_KEY) if is_mapping else getattr(context, _KEY, None)):
        return state  # type: ignore[no-any-return]
    fresh: dict[str, Any] = {"session": None, "steps": {}}
    try:
        context.__setitem__(_KEY, fresh) if is_mapping else setattr(context, _KEY, fresh)
    except (AttributeError, TypeError, ValueError) as error:
        hint = f"use a dict, or give its class a writable field `{_KEY}`"
        raise Error("invalid_input", "the run's context has no room for the session", hint) from error
    return fresh


def _skill_tools() -> list[FunctionTool]:
    async def never_run(*_: object) -> None:
        raise AssertionError("the guard answers the skill tools")

    return [
        FunctionTool(it.name, it.description, it.input_schema, never_run, strict_json_schema=False)
        for it in tool_definitions()
    ]


def _user_message(items: list[Any]) -> str:
    content = next((it["content"] for it in reversed(items) if it.get("role") == "user"), "")
    return content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)
