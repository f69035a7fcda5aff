"""What a host does with a session."""

import json
import pickle

import skillrack
from skillrack import Output, ToolMapping

from ..support import FORKED, GRANTING, PUSH, Project

REVIEW = "---\ndescription: Review a pull request.\n---\nReview #$0."


class Sessions(Project):
    def test_a_skill_is_listed_found_and_invoked(self):
        self.skill("review", REVIEW)
        session = self.open().session(id="chat-7")
        self.assertEqual(session.id, "chat-7")
        self.assertEqual(session.listing(context_tokens=200_000).text, "- review: Review a pull request.")
        self.assertIn("<name>review</name>", session.listing(width=900, format="xml").text)
        self.assertEqual([hit.skill.source for hit in session.search("pull request")], ["project"])
        self.assertEqual((session.skills(), session.skill("nothing")), ([session.skill("review")], None))
        self.assertEqual(session.contents("review")["body"], "Review #$0.")
        self.assertEqual(session.dry_run("review", ["4 2"]).body, "Review #4 2.")
        invoked = session.invoke("review", "42", by="user")
        self.assertEqual(
            (invoked.body, invoked.fork, invoked.messages[0].role), ("Review #42.", None, "user")
        )

    def test_only_a_restricted_skill_has_causes(self):
        self.skill("review", REVIEW)
        self.skill("sql", "---\ndescription: Tune a query.\npaths: '*.sql'\n---\n")
        review, sql = skills = self.open().session().skills()
        self.assertEqual((review.causes, sql.status, len(sql.causes)), (None, "dormant", 1))
        self.assertEqual(pickle.loads(pickle.dumps(skills)), skills)

    def test_a_short_listing_favours_the_message(self):
        for number in range(30):
            self.skill(f"filler-{number}", "---\ndescription: Bake a loaf of bread slowly.\n---\n")
        self.skill("review", REVIEW)
        rack = self.open()
        rack.prepare_search()
        self.assertNotIn("pull request", rack.session().listing(width=300).text)
        self.assertIn("pull request", rack.session().listing_for("Review my pull request", width=300).text)

    def test_a_missing_model_is_an_error(self):
        with self.fails("model_failed"):
            self.open(model="no-such-folder").prepare_search()

    def test_an_error_has_a_kind_and_a_hint_and_crosses_processes(self):
        self.skill("review", REVIEW)
        with self.fails("unknown_skill") as caught:
            self.open().session().invoke("reveiw")
        self.assertIn("review", pickle.loads(pickle.dumps(caught.exception)).hint)

    def test_the_skill_tools_are_answered_and_files_are_bytes(self):
        self.skill("review", REVIEW)
        (self.project / ".claude/skills/review/logo.bin").write_bytes(b"\xff\x00")
        session = self.open().session()
        self.assertEqual(
            [tool.name for tool in skillrack.tool_definitions()], ["Skill", "SkillSearch", "SkillFile"]
        )
        self.assertEqual(
            session.call_tool("Skill", {"skill": "review", "args": "7"}).invocation.body, "Review #7."
        )
        self.assertIn("review", session.call_tool("SkillSearch", {"query": "pull"}).text)
        self.assertEqual([(it.path, it.size) for it in session.files("review")], [("logo.bin", 2)])
        self.assertEqual(session.read_file("review", "logo.bin"), b"\xff\x00")

    def test_touching_a_file_wakes_a_skill(self):
        self.skill("sql", "---\npaths: '*.sql'\n---\nUse capitals.")
        session = self.open().session()
        self.assertEqual([skill.name for skill in session.touch([self.project / "a.sql"])], ["sql"])

    def test_a_grant_lasts_for_the_turn_and_through_a_restore(self):
        self.skill("ship", GRANTING)
        session = self.open().session(tool_mappings=[ToolMapping("run", "Bash", {"cmd": "command"})])
        self.assertEqual(session.check_tool("Bash", PUSH).verdict, "ask")
        session.invoke("ship", by="user")
        restored = self.open().restore(session.save())
        self.assertEqual(restored.check_tool("run", {"cmd": "git push"}).verdict, "allow")
        restored.end_turn()
        self.assertEqual(restored.check_tool("Bash", PUSH).verdict, "ask")

    def test_an_approver_is_asked_now(self):
        self.skill("ship", GRANTING)
        asked = []
        session = self.open().session(
            approver=lambda request: asked.append(request) or request.subject == "skill"
        )
        self.assertEqual(session.check_tool("Bash", PUSH).verdict, "deny")
        session.invoke("ship")
        self.assertEqual((asked[0].input, asked[1].skill.name), (PUSH, "ship"))

    def test_an_approval_waits_for_another_rack(self):
        self.skill("ship", GRANTING)
        session = self.open().session(defer_approvals=True)
        with self.fails("permission_required") as caught:
            session.invoke("ship", call_id="1")
        request = caught.exception.request
        self.assertEqual(request.skill.allowed_tools, ["Bash(git push:*)"])
        later = self.open().restore(session.save())
        self.assertEqual(later.open_requests(), [request])
        later.answer(request.id, "once")
        self.assertEqual(later.invoke("ship", call_id="1").body, "Push the branch.")

    def test_flags_and_a_list_of_names_hide_skills(self):
        self.skill("beta", "---\nmetadata:\n  flag: beta\n---\nNew.")
        self.skill("plain", "Old.")
        names = lambda session: [entry.name for entry in session.listing().entries]
        self.assertEqual(names(self.open().session()), ["plain"])
        self.assertEqual(names(self.open(flags={"beta": True}).session(only_skills={"beta"})), ["beta"])

    def test_an_executor_runs_the_commands(self):
        self.skill("where", "In !`pwd`.")
        rack = self.open(executor=lambda command: Output(0, f"{command.script} at {command.cwd}".encode()))
        self.assertEqual(rack.session().invoke("where").body, f"In pwd at {self.project}.")

    def test_an_executor_gets_no_command_that_should_be_confined(self):
        self.skill("where", "In !`pwd`.")
        with self.fails("sandbox_unavailable"):
            self.open(executor=lambda _: Output(0), sandbox=True).session().invoke("where")

    def test_a_hook_handler_answers_hooks_that_are_no_commands(self):
        hook = [{"hooks": [{"type": "prompt", "prompt": "Is it safe?"}]}]
        hooks = dict.fromkeys(["PreToolUse", "PostToolUse", "UserPromptSubmit"], hook)
        self.write(".claude/settings.json", json.dumps({"hooks": hooks}))
        handler = lambda call: {"decision": "block", "reason": f"{call.event}: {call.config['prompt']}"}
        session = self.open(hook_handler=handler).session()
        self.assertEqual(session.check_tool("Bash", {"command": "ls"}).verdict, "deny")
        self.assertEqual(session.after_tool("Bash", PUSH, "done").block, "PostToolUse: Is it safe?")
        self.assertEqual(
            session.fire("UserPromptSubmit", {"prompt": "Hi"}).block, "UserPromptSubmit: Is it safe?"
        )

    def test_closing_hands_over_every_audit_event_in_order(self):
        events = []
        with self.open(audit=events.append) as rack:
            session = rack.session()
            for number in range(200):
                session.check_tool("Bash", PUSH, call_id=str(number))
        self.assertEqual(
            [(it["event"], it["call_id"]) for it in events], [("tool_checked", str(n)) for n in range(200)]
        )


class Forks(Project):
    def fork(self):
        self.skill("audit", FORKED)
        self.session = self.open().session()
        return self.session.invoke("audit", "src", by="user").fork

    def test_the_grants_hold_only_inside_the_fork(self):
        def agent(task, fork):
            refusals = [
                fork.permit("Bash", {"command": it}).refusal is not None for it in ("git push", "rm -r x")
            ]
            fork.tool_finished("Bash", PUSH, "pushed")
            fork.progress(note="halfway")
            return f"{task.prompt.splitlines()[-1]} {refusals}"

        fork = self.fork()
        result = fork.run(agent)
        self.assertEqual((result.text, result.notes[-1]), ("Audit src. [False, True]", "halfway"))
        self.assertEqual(self.session.check_tool("Bash", PUSH).verdict, "ask")
        with self.fails("closed"):
            fork.permit("Bash", PUSH)
        with self.fails("invalid_input", "once"):
            fork.run(agent)

    def test_the_token_budget_and_cancel_end_it(self):
        with self.fails("fork_limit"):
            self.fork().run(
                lambda _, fork: fork.progress(tokens=11) or fork.permit("Bash", PUSH), max_tokens=10
            )
        with self.fails("cancelled"):
            self.fork().run(lambda _, fork: fork.cancel() or "done")
