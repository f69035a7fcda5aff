from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ModelMessagesTypeAdapter,
    ModelResponse,
    TextPart,
    ToolCallPart,
)
from pydantic_ai.models.function import FunctionModel

from skillrack.pydantic_ai import SkillsCapability

from ..support import Project
from .scenarios import BaseApp, Scenarios


class App(BaseApp):
    def __init__(self, rack, **options):
        super().__init__(rack, **options)
        self.history = []
        self.agent = Agent(
            FunctionModel(self.model),
            instructions="Be brief.",
            tools=self.tools(),
            output_type=[str, DeferredToolRequests],
            capabilities=[SkillsCapability(rack, **self.options)],
        )

    def model(self, messages, info):
        self.system, self.results = info.instructions, []
        for message in messages:
            results = [str(part.content) for part in message.parts if part.part_kind == "tool-return"]
            added = [str(part.content) for part in message.parts if part.part_kind == "user-prompt"]
            self.results += results[:-1] + [" ".join([last, *added]) for last in results[-1:]]
        move = self.next_move()
        return ModelResponse(
            [TextPart(move)]
            if isinstance(move, str)
            else [ToolCallPart(name, args, id) for id, name, args in move]
        )

    def run(self, message, script, **more):
        self.script = script
        result = self.agent.run_sync(message, message_history=self.history, **more)
        self.history = ModelMessagesTypeAdapter.validate_json(result.all_messages_json())
        if isinstance(result.output, str):
            return result.output
        return result.output.metadata[result.output.approvals[0].tool_call_id]["question"]

    def dump(self):
        return ModelMessagesTypeAdapter.dump_json(self.history)

    def resume(self, dumped, is_approved, script):
        self.history = ModelMessagesTypeAdapter.validate_json(dumped)
        calls = next(it for it in reversed(self.history) if it.kind == "response").tool_calls
        return self.run(
            None,
            script,
            deferred_tool_results=DeferredToolResults(approvals={calls[0].tool_call_id: is_approved}),
        )


class PydanticAi(Scenarios, Project):
    App = App
