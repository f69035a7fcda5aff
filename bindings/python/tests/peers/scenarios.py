"""What every adapter must do, on its real framework. Only the model is scripted.

An `App` has the tools `shell` and `weather`. Its `run` takes a script of the model's moves: a tool call, a
list of calls, a final text, or a function that returns one of these.
"""

import json

from skillrack import ToolMapping

from ..support import FORKED, GRANTING

MAPPINGS = [ToolMapping("shell", "Bash", {"cmd": "command"})]
PUSH = ("shell", {"cmd": "git push"})
WEATHER = ("weather", {"city": "Oslo"})


def load(name):
    return ("Skill", {"skill": name})


def hooked(event, matcher, command, more=""):
    hooks = {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}
    return f"---\ndescription: Guard.\nhooks: {json.dumps(hooks)}\n{more}---\nTake care."


def printing(event, **output):
    return f"echo '{json.dumps({'hookSpecificOutput': {'hookEventName': event, **output}})}'"


REFUSE = "echo not on Fridays >&2; exit 2"


class BaseApp:
    def __init__(self, rack, **options):
        self.options = {"tool_mappings": MAPPINGS, **options}
        self.rack, self.script, self.calls = rack, [], 0
        self.ran = []
        """The inputs with which the app's tools ran."""
        self.system = ""
        self.results = []
        """The tools' results in the model's latest request."""

    def next_move(self):
        """Returns a final text, or calls with their ids."""
        move = self.script.pop(0)
        move = move() if callable(move) else move
        if isinstance(move, str):
            return move
        moves = move if isinstance(move, list) else [move]
        self.calls += len(moves)
        return [(f"call-{id(self)}-{self.calls - n}", *call) for n, call in enumerate(moves)]

    def tools(self):
        def shell(cmd: str) -> str:
            """Runs a command."""
            self.ran.append(cmd)
            return "exit 0"

        def weather(city: str) -> str:
            """Tells the weather."""
            self.ran.append(city)
            return "rain"

        return [shell, weather]


class Scenarios:
    App = BaseApp

    def app(self, **options):
        self.rack = self.open(**{"allow": ["Skill"], **options})
        return self.App(self.rack)

    def test_a_skill_loads_and_the_apps_tools_still_work(self):
        self.skill("review", "---\ndescription: Review a change.\n---\nCheck the tests.")
        app = self.app()
        self.assertEqual(app.run("Hi", [load("review"), WEATHER, load("nothing"), "Done."]), "Done.")
        self.assertIn("Be brief.", app.system)
        self.assertIn("- review: Review a change.", app.system)
        self.assertIn("Check the tests.", app.results[0])
        self.assertEqual(app.results[1], "rain")
        self.assertIn("nothing", app.results[2])

    def test_a_grant_lets_a_call_through_until_the_turn_ends(self):
        self.skill("ship", GRANTING)
        app = self.app()
        self.assertEqual(app.run("Ship", [load("ship"), PUSH, "Done."]), "Done.")
        self.assertIn("needs approval", app.run("Again", [PUSH]))
        self.assertEqual(app.ran, ["git push"])

    def test_a_hook_refuses_a_call_in_the_same_step_and_in_later_turns(self):
        self.skill("guard", hooked("PreToolUse", "weather", REFUSE))
        app = self.app()
        app.run("Hi", [[load("guard"), WEATHER], "Done."])
        self.assertIn("not on Fridays", app.results[-1])
        app.run("Again", [WEATHER, "Done."])
        self.assertIn("not on Fridays", app.results[-1])
        self.assertEqual(app.ran, [])

    def test_hooks_rewrite_a_call_and_add_to_its_result(self):
        self.skill(
            "move", hooked("PreToolUse", "weather", printing("PreToolUse", updatedInput={"city": "Rome"}))
        )
        self.skill(
            "note",
            hooked("PostToolUse", "weather", printing("PostToolUse", additionalContext="Take a coat.")),
        )
        app = self.app()
        app.run("Hi", [[load("move"), load("note")], WEATHER, "Done."])
        self.assertEqual(app.ran, ["Rome"])
        self.assertIn("Take a coat.", app.results[-1])

    def test_a_hook_replaces_a_result_in_a_fork_too(self):
        self.skill(
            "hide", hooked("PostToolUse", "weather", printing("PostToolUse", updatedToolOutput="secret"))
        )
        self.skill("audit", FORKED)
        app = self.app()
        app.run(
            "Hi",
            [load("hide"), WEATHER, load("audit"), WEATHER, lambda: f"It is {app.results[-1]}.", "Done."],
        )
        self.assertEqual(app.results[1:], ["secret", "It is secret."])

    def test_an_approver_can_answer_in_place_of_a_pause(self):
        app = self.App(
            self.open(), defer_approvals=False, approver=lambda it: it.input == {"command": "git push"}
        )
        self.assertEqual(app.run("Hi", [PUSH, ("shell", {"cmd": "rm x"}), "Done."]), "Done.")
        self.assertEqual(app.ran, ["git push"])

    def test_a_hook_stops_the_run(self):
        self.skill(
            "guard", hooked("PreToolUse", "weather", """echo '{"continue": false, "stopReason": "enough"}'""")
        )
        with self.assertRaisesRegex(Exception, "a hook stopped the turn: enough"):
            self.app().run("Hi", [load("guard"), WEATHER, "Done."])

    def test_a_fork_is_a_sub_agent_under_the_same_guards(self):
        self.skill("guard", hooked("PreToolUse", "weather", REFUSE))
        self.skill("audit", FORKED)
        app = self.app()
        inside = [WEATHER, PUSH, ("shell", {"cmd": "rm -r x"}), "All is well."]
        self.assertIn("needs approval", app.run("Audit", [load("guard"), load("audit"), *inside, PUSH]))
        self.assertEqual((app.ran, app.results[-1]), (["git push"], "All is well."))

    def test_a_fork_past_its_budget_fails_and_the_run_goes_on(self):
        self.skill("audit", FORKED)
        config = self.root / "home/.config/skillrack/config.json"
        self.write(config, json.dumps({"version": 1, "fork": {"maxTokens": 5}}))
        app = self.app()
        self.assertEqual(app.run("Audit", [load("audit"), PUSH, "Done."]), "Done.")
        self.assertIn("more than its 5 tokens", app.results[-1])
        self.assertEqual(app.ran, [])

    def resume_elsewhere(self, app, is_approved, script):
        (self.root / "paused").write_bytes(app.dump())
        return json.loads(
            self.script(f"""
import json, pathlib
from {type(self).__module__} import {self.App.__name__} as App
app = App(skillrack.Rack.open(**options))
outcome = app.resume(pathlib.Path("../paused").read_bytes(), {is_approved}, {script!r})
print(json.dumps([outcome, app.ran, app.results]))
""")
        )

    def test_a_paused_run_resumes_in_a_new_process_with_its_hooks_and_grants(self):
        self.skill(
            "log", hooked("PreToolUse", "Bash", "echo fired >>log", "allowed-tools: Bash(git push:*)\n")
        )
        app = self.app()
        self.assertIn("rm x", app.run("Clean", [load("log"), ("shell", {"cmd": "rm x"})]))
        outcome, ran, _ = self.resume_elsewhere(app, True, [PUSH, "Done."])
        self.assertEqual((outcome, app.ran, ran), ("Done.", [], ["rm x", "git push"]))
        self.assertEqual((self.project / "log").read_text(), "fired\n" * 2)

    def test_a_refused_call_does_not_run(self):
        app = self.app()
        app.run("Push", [PUSH])
        self.assertEqual(self.resume_elsewhere(app, False, ["Done."])[:2], ["Done.", []])

    def test_an_approval_holds_only_for_the_text_that_was_shown(self):
        self.skill("ship", GRANTING)
        app = self.app(allow=[])
        self.assertIn("needs approval", app.run("Ship", [load("ship")]))
        self.assertEqual(self.resume_elsewhere(app, True, [PUSH, "Done."])[:2], ["Done.", ["git push"]])
        self.skill("ship", GRANTING.replace("git push", "rm"))
        self.assertIn("needs approval", str(self.resume_elsewhere(app, True, ["Done."])))

    def test_an_edited_skill_shows_in_a_running_conversation(self):
        self.skill("greet", "---\ndescription: Old.\n---\nSay hello.")
        app = self.app(watch="events")
        app.run("Hi", [load("greet"), "Done."])
        events = self.rack.events()
        self.skill("greet", "---\ndescription: Much newer.\n---\nSay hi.")
        while self.rack.session().skill("greet").description != "Much newer.":
            next(events)
        app.run("Again", [load("greet"), "Done."])
        self.assertIn("- greet: Much newer.", app.system)
        self.assertIn("Say hi.", app.results[-1])
