"""Skills for Pydantic AI. Install `skillrack[pydantic-ai]`."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import (
    Agent,
    AgentRunResult,
    ApprovalRequired,
    FunctionToolset,
    ModelMessage,
    ModelResponse,
    RunContext,
    Tool,
    ToolCallPart,
    ToolDefinition,
    ToolReturn,
)
from pydantic_ai.capabilities import AbstractCapability, WrapToolExecuteHandler
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.models import ModelRequestContext
from pydantic_core import to_jsonable_python
from typing_extensions import Unpack

from ._adapter import Conversation, Skills
from ._base import BaseRack, tool_definitions
from ._options import SessionOptions
from ._types import AgentTask

__all__ = ["SkillsCapability"]

ForkAgent = Callable[[AgentTask], Agent[Any, Any]]

_KEY = "skillrack_session"
_has_capability = ContextVar("skillrack_has_capability", default=False)
"""Set while a fork's run starts. That is given the capability, whether or not its agent has one too."""


class SkillsCapability(AbstractCapability[Any]):
    """Adds the listing and the skill tools, and puts the agent's other tool calls through grants and hooks.

    The session is kept in the metadata of the messages. It holds grants, so keep the history on the server.

    `fork_agent` picks the agent for a `context: fork` skill. The default is the agent that invoked it.
    """

    def __init__(
        self,
        rack: BaseRack,
        *,
        fork_agent: ForkAgent | None = None,
        context_tokens: int = 200_000,
        **session: Unpack[SessionOptions],
    ) -> None:
        self._skills, self._fork_agent = Skills(rack, context_tokens, session), fork_agent

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        if _has_capability.get():
            return AbstractCapability()
        saved = next(
            (it.metadata[_KEY] for it in reversed(ctx.messages) if it.metadata and _KEY in it.metadata), None
        )
        # A run that resumes has no prompt.
        parts = [ctx.prompt] if isinstance(ctx.prompt, str) else ctx.prompt
        message = None if parts is None else " ".join(part for part in parts if isinstance(part, str))
        return _Run(await self._skills.open(saved, message), self._fork_agent)


@dataclass
class _Run(AbstractCapability[Any]):
    conversation: Conversation
    fork_agent: ForkAgent | None

    def get_instructions(self) -> Callable[[], str]:
        return self.conversation.system_prompt

    def get_toolset(self) -> FunctionToolset[Any]:
        # `wrap_tool_execute` answers them. Being sequential, a skill's hooks hold for the calls after it.
        tools = [
            Tool[Any].from_schema(lambda **_: None, it.name, it.description, it.input_schema, sequential=True)
            for it in tool_definitions()
        ]
        return FunctionToolset(tools)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        await self.conversation.skills.report_tokens(response.usage.total_tokens)
        return response

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        self._save(result.all_messages())
        return result

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
    ) -> Any:
        token = _has_capability.set(False)
        try:
            return await self._execute(ctx, call, args, handler)
        finally:
            _has_capability.reset(token)
            # A run that fails later still leaves its hooks with its messages.
            self._save(ctx.messages)

    async def _execute(
        self, ctx: RunContext[Any], call: ToolCallPart, args: dict[str, Any], handler: WrapToolExecuteHandler
    ) -> Any:
        name, given, approval = call.tool_name, _json(args), ctx.tool_call_approved or None
        step, fork = await self.conversation.before(name, given, call.tool_call_id, approval)
        if fork:
            step = await self.conversation.run_fork(fork, lambda task: self._fork(ctx, task))
        if step["action"] == "ask":
            raise ApprovalRequired({"question": step["question"], "skillrack_request": step["request"]})
        if step["action"] == "reply":
            if step["is_error"]:
                raise ToolFailed(step["text"])
            return step["text"]
        if step["is_rewritten"]:
            assert ctx.tool_manager and ctx.tool_manager.tools
            args = ctx.tool_manager.tools[name].args_validator.validate_python(
                step["input"], context=ctx.validation_context
            )
        with self.conversation.as_parent():
            result = await handler(args)
        returned = result if isinstance(result, ToolReturn) else ToolReturn(result)
        output, added = await self.conversation.after(
            name, step, call.tool_call_id, _json(returned.return_value)
        )
        if output is not None:
            result = returned = ToolReturn(output)
        if not added:
            return result
        content = [returned.content] if isinstance(returned.content, str) else returned.content or []
        return replace(returned, content=[*content, *added])

    async def _fork(self, ctx: RunContext[Any], task: AgentTask) -> str:
        _has_capability.set(True)
        guard = _Run(await self.conversation.skills.open(None), self.fork_agent)
        shared: dict[str, Any] = {"deps": ctx.deps, "usage": ctx.usage, "capabilities": [guard]}
        if self.fork_agent:
            return str((await self.fork_agent(task).run(task.prompt, **shared)).output)
        assert ctx.agent
        shared["model"] = ctx.model
        return (await ctx.agent.run(task.prompt, output_type=str, **shared)).output

    def _save(self, messages: list[ModelMessage]) -> None:
        for message in messages[-1:]:
            message.metadata = {**(message.metadata or {}), _KEY: self.conversation.save()}


def _json(value: object) -> Any:
    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="strings", fallback=str)
