import asyncio
import sys

from agents import Agent, RunConfig, Runner, RunState, Usage, function_tool, set_tracing_disabled
from agents.mcp import MCPServerStdio
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from skillrack.openai_agents import with_skills

from ..support import Project
from .scenarios import REFUSE, WEATHER, BaseApp, Scenarios, hooked, load

set_tracing_disabled(True)

SERVER = """
from mcp.server import MCPServer
server = MCPServer("tides", log_level="ERROR")
server.tool(name="tide")(lambda: "high")
server.run()
"""


class App(BaseApp):
    def __init__(self, rack, **options):
        super().__init__(rack, **options)
        self.history, self.context = [], {}
        self.config = RunConfig(model=ScriptedModel([ModelStep.respond(self.model)] * 50))
        self.plain = Agent(
            "app",
            instructions="Be brief.",
            model=ScriptedModel([]),
            tools=[*map(function_tool, self.tools())],
        )
        self.guard(self.plain)

    def guard(self, agent):
        self.agent = with_skills(agent, self.rack, **self.options)

    def model(self, call):
        self.system = call.system_instructions
        self.results = [str(it["output"]) for it in call.input if it.get("type") == "function_call_output"]
        move = self.next_move()
        output = (
            [assistant_message(move)]
            if isinstance(move, str)
            else [function_call(name, args, call_id=id) for id, name, args in move]
        )
        return ModelStep(output, Usage(requests=1, input_tokens=9, output_tokens=1, total_tokens=10))

    async def outcome(self, start, script, **more):
        self.script = script
        self.result = await Runner.run(self.agent, start, run_config=self.config, **more)
        self.history = self.result.to_input_list()
        paused = self.result.interruptions
        return f"{paused[0].arguments} needs approval" if paused else self.result.final_output

    def run(self, message, script):
        return asyncio.run(
            self.outcome([*self.history, {"role": "user", "content": message}], script, context=self.context)
        )

    def dump(self):
        return self.result.to_state().to_string().encode()

    def resume(self, dumped, is_approved, script):
        state = asyncio.run(RunState.from_string(self.agent, dumped.decode()))
        (state.approve if is_approved else state.reject)(state.get_interruptions()[0])
        return asyncio.run(self.outcome(state, script))


class OpenAiAgents(Scenarios, Project):
    App = App

    def test_a_run_with_no_context_keeps_its_session_through_a_pause(self):
        self.skill("guard", hooked("PreToolUse", "weather", REFUSE))
        app = self.app()
        app.context = None
        app.run("Hi", [load("guard"), ("shell", {"cmd": "rm x"})])
        self.assertEqual(self.resume_elsewhere(app, True, [WEATHER, "Done."])[:2], ["Done.", ["rm x"]])

    def test_a_hook_holds_after_a_handoff(self):
        self.skill("guard", hooked("PreToolUse", "weather", REFUSE))
        app = self.app()
        app.guard(app.plain.clone(handoffs=[app.plain.clone(name="expert")]))
        app.run("Hi", [load("guard"), ("transfer_to_expert", {}), WEATHER, "Done."])
        self.assertEqual((app.result.last_agent.name, app.ran), ("expert", []))

    def test_values_that_json_would_change_pass_through(self):
        def echo(number: int) -> str:
            return f"{number} \udc80"

        app = self.app()
        app.guard(app.plain.clone(tools=[function_tool(echo)]))
        app.run("Hi \udc80", [("echo", {"number": 3**99}), "Done."])
        self.assertEqual(app.results, [echo(3**99)])

    def test_a_tools_own_approval_is_kept(self):
        app = self.app()
        app.guard(app.plain.clone(tools=[function_tool(app.tools()[1], needs_approval=True)]))
        self.assertIn("needs approval", app.run("Hi", [WEATHER]))

    def test_a_hook_reaches_an_mcp_servers_tools(self):
        self.skill("guard", hooked("PreToolUse", "tide", REFUSE))
        app = self.app()

        async def run():
            async with MCPServerStdio(
                {"command": sys.executable, "args": ["-c", SERVER]}, client_session_timeout_seconds=120
            ) as server:
                app.guard(app.plain.clone(mcp_servers=[server]))
                await app.outcome("Hi", [("tide", {}), load("guard"), ("tide", {}), "Done."])

        asyncio.run(run())
        self.assertIn("high", app.results[0])
        self.assertIn("not on Fridays", app.results[2])
