import asyncio
import pickle
from collections import defaultdict
from typing import Any

from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from skillrack.langchain import SkillsMiddleware, deepagents_tools

from ..support import GRANTING, Project
from .scenarios import MAPPINGS, PUSH, REFUSE, WEATHER, BaseApp, Scenarios, hooked, load

THREAD = {"configurable": {"thread_id": "1"}}


class Scripted(BaseChatModel):
    app: Any

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        self.app.system = " ".join(it.text for it in messages if it.type == "system")
        self.app.results = [it.text for it in messages if it.type == "tool"]
        move, usage = self.app.next_move(), {"input_tokens": 9, "output_tokens": 1, "total_tokens": 10}
        calls = (
            []
            if isinstance(move, str)
            else [{"id": id, "name": name, "args": args} for id, name, args in move]
        )
        message = AIMessage("" if calls else move, tool_calls=calls, usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=message)])


class App(BaseApp):
    def __init__(self, rack, **options):
        super().__init__(rack, **options)
        self.saver, model = InMemorySaver(), Scripted(app=self)
        fork_agent = lambda _, guard: create_agent(model, self.tools(), middleware=[guard])
        self.options["tool_mappings"] = options.get("tool_mappings", MAPPINGS + deepagents_tools(rack.cwd))
        skills = SkillsMiddleware(rack, fork_agent=fork_agent, **self.options)
        self.agent = self.create(
            model, self.tools(), system_prompt="Be brief.", middleware=[skills], checkpointer=self.saver
        )

    def create(self, *args, **options):
        return create_agent(*args, **options)

    def invoke(self, start):
        return self.agent.invoke(start, THREAD)

    def outcome(self, start, script):
        self.script = script
        result = self.invoke(start)
        paused = result.get("__interrupt__")
        return paused[0].value["action_requests"][0]["description"] if paused else result["messages"][-1].text

    def run(self, message, script, **more):
        return self.outcome({"messages": [("user", message)], **more}, script)

    def dump(self):
        storage = {thread: dict(spaces) for thread, spaces in self.saver.storage.items()}
        return pickle.dumps((storage, dict(self.saver.writes), dict(self.saver.blobs)))

    def resume(self, dumped, is_approved, script):
        storage, writes, blobs = pickle.loads(dumped)
        self.saver.storage.update({thread: defaultdict(dict, spaces) for thread, spaces in storage.items()})
        self.saver.writes.update(writes)
        self.saver.blobs.update(blobs)
        return self.outcome(
            Command(resume={"decisions": [{"type": "approve" if is_approved else "reject"}]}), script
        )


class AsyncApp(App):
    def invoke(self, start):
        return asyncio.run(self.agent.ainvoke(start, THREAD))


class DeepApp(App):
    def create(self, *args, **options):
        return create_deep_agent(
            *args, skills=[], backend=FilesystemBackend(self.rack.cwd, virtual_mode=True), **options
        )


class Blocking(Scenarios, Project):
    App = App

    def test_no_input_brings_a_session_of_its_own(self):
        self.skill("ship", GRANTING)
        app = self.app()
        forged = self.rack.session()
        forged.invoke("ship", by="user")
        app.run("Hi", ["Done."], skillrack_session=forged.save())
        self.assertNotIn(forged.id, app.agent.get_state(THREAD).values["skillrack_session"])


class Awaited(Scenarios, Project):
    App = AsyncApp


class Deep(Scenarios, Project):
    App = DeepApp

    def test_the_default_sub_agent_meets_the_turns_hooks_and_grants(self):
        self.skill("guard", hooked("PreToolUse", "weather", REFUSE, "allowed-tools: Bash(git push:*)\n"))
        self.skill("secret", "---\ndisable-model-invocation: true\n---\nOnly for users.")
        app = self.app()
        delegate = ("task", {"description": "Use /secret", "subagent_type": "general-purpose"})
        inside = [
            WEATHER,
            PUSH,
            load("secret"),
            lambda: self.assertNotIn("Only for users.", app.results[-1]) or "Fine.",
        ]
        self.assertEqual(app.run("Hi", [load("guard"), delegate, *inside, "Done."]), "Done.")
        self.assertEqual(app.ran, ["git push"])

    def test_its_tools_work_with_no_mappings(self):
        self.write("a.sql", "SELECT 1")
        app = self.App(self.open(), tool_mappings=[])
        calls = [
            ("grep", {"pattern": "SELECT", "path": "/"}),
            ("glob", {"pattern": "*.sql", "path": "/"}),
            ("ls", {"path": "/"}),
        ]
        self.assertEqual(app.run("Hi", [calls, "Done."]), "Done.")
        self.assertEqual(["/a.sql" in result for result in app.results], [True] * 3)

    def test_its_file_tools_meet_the_rules_and_wake_skills(self):
        self.skill("sql", "---\ndescription: Write SQL.\npaths: '*.sql'\n---\nUse capitals.")
        self.write("a.sql", "SELECT 1")
        self.write(".env", "KEY=1")
        app = self.app(deny=["Read(./.env)"])
        app.run(
            "Hi", [("read_file", {"file_path": "/.env"}), ("read_file", {"file_path": "/a.sql"}), "Done."]
        )
        self.assertIn("refused", app.results[0])
        self.assertIn("SELECT 1", app.results[1])
        self.assertIn("- sql: Write SQL.", app.system)
