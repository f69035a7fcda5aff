"""Bad input and faults end in a typed error or a quiet exit."""

import json
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from skillrack import HostSkill, Mount

from ..support import FORKED, PATIENCE, PUSH, Project, until


def raises(*_):
    raise KeyError("boom")


BAD_CALLBACKS = {
    "boom": raises,
    "SystemExit": lambda *_: sys.exit(3),
    "returned 4.5": lambda *_: 4.5,
    "not JSON": lambda *_: object(),
}


class Callbacks(Project):
    def each_bad_callback(self, kind, use):
        for saying, callback in BAD_CALLBACKS.items():
            with self.subTest(saying), self.fails(kind, saying):
                use(callback)

    def test_approver(self):
        self.each_bad_callback(
            "callback_failed", lambda it: self.open().session(approver=it).check_tool("Bash", PUSH)
        )

    def test_an_approver_that_forgets_to_return_approves_nothing(self):
        with self.fails("callback_failed", "null"):
            self.open().session(approver=lambda _: None).check_tool("Bash", PUSH)

    def test_executor(self):
        self.skill("where", "In !`pwd`.")
        self.each_bad_callback("shell_failed", lambda it: self.open(executor=it).session().invoke("where"))

    def test_agent(self):
        self.skill("audit", FORKED)
        self.each_bad_callback(
            "fork_failed", lambda it: self.open().session().invoke("audit", by="user").fork.run(it)
        )

    def test_computed_body(self):
        mount = lambda body: Mount.skills("app", [HostSkill("queue", "", body=body)])
        self.each_bad_callback(
            "source_failed", lambda it: self.open(sources=[mount(it)]).session().invoke("queue")
        )

    def test_hook_handler(self):
        self.write(
            ".claude/settings.json",
            json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "prompt", "prompt": "?"}]}]}}),
        )
        for saying, callback in BAD_CALLBACKS.items():
            self.assertIn(saying, self.open(hook_handler=callback).session().fire("Stop").errors[0])

    def test_audit(self):
        with self.assertLogs("skillrack", "ERROR") as logs, self.open(audit=raises) as rack:
            self.assertEqual(rack.session().check_tool("Bash", PUSH).verdict, "ask")
        self.assertIn("boom", logs.output[0])

    def test_a_bad_source_costs_only_itself(self):
        self.skill("greet", "Say hello.")
        release = threading.Event()
        self.addCleanup(release.set)
        for saying, callback in {**BAD_CALLBACKS, "no answer": release.wait}.items():
            deadline = 0.05 if saying == "no answer" else PATIENCE
            rack = self.open(sources=[Mount.source("db", SimpleNamespace(list=callback), deadline=deadline)])
            self.assertIn(saying, next(it.error for it in rack.sources() if it.name == "db"))
            self.assertEqual(rack.session().invoke("greet").body, "Say hello.")

    def test_a_bad_item_costs_only_itself(self):
        rack = self.open(
            sources=[Mount.source("db", SimpleNamespace(list=lambda: {"good": "Fine.", "bad": 7}))]
        )
        self.assertEqual([it.name for it in rack.session().skills()], ["good"])
        self.assertEqual([it.code for it in rack.diagnostics()], ["bad-entry"])

    def test_an_async_callback_needs_the_async_api(self):
        async def approver(_):
            return True

        with self.fails("callback_failed", "skillrack.aio"):
            self.open().session(approver=approver).check_tool("Bash", PUSH)


class Arguments(Project):
    def test_bad_options_are_named(self):
        for name, value in {
            "denny": ["Bash"],
            "deny": "Bash",
            "watch": "yes",
            "trust": "no",
            "executor": 5,
        }.items():
            with self.subTest(name), self.fails("invalid_input", name):
                self.open(**{name: value})

    def test_input_that_is_not_json_is_refused(self):
        session, loop, deep = self.open().session(), {}, {}
        loop["self"] = loop
        for _ in range(5000):
            deep = {"in": deep}
        for value in (object(), float("nan"), "\udc80", loop, deep):
            with self.fails("invalid_input"):
                session.check_tool("Bash", {"command": value})

    def test_a_damaged_session_is_refused(self):
        rack = self.open()
        with self.fails("damaged_session"):
            rack.restore(rack.session().save()[:-9])


@unittest.skipIf(sys.platform == "win32", "needs sh and fork")
class Endings(Project):
    def test_close_ends_pending_calls_and_refuses_later_ones(self):
        self.sleeping_skill()
        rack = self.open()
        session = rack.session()
        with ThreadPoolExecutor() as threads:
            pending = threads.submit(session.invoke, "slow", by="user")
            # This thread runs only because the waiting one has released the GIL.
            sleeper = self.sleeper()
            rack.close()
            for call in (
                pending.result,
                session.listing,
                rack.session,
                rack.reload,
                lambda: session.search("a"),
            ):
                with self.fails("closed"):
                    call()
        self.assert_ends(sleeper)

    def test_callbacks_are_let_go_with_their_session(self):
        rack, gone = self.open(), threading.Event()

        class Approver:
            __call__ = raises
            __del__ = lambda _: gone.set()

        rack.session(approver=Approver())
        until(gone.is_set)

    def test_ctrl_c_ends_the_call(self):
        self.sleeping_skill()
        self.script("""
import os, signal, threading
from tests.support import is_running
signal.signal(signal.SIGINT, signal.default_int_handler)
main = threading.get_ident()
threading.Thread(target=lambda: until(lambda: os.path.exists("pid")) and signal.pthread_kill(main, signal.SIGINT)).start()
try:
    rack = skillrack.Rack.open(**options)
    rack.session().invoke("slow", by="user")
except KeyboardInterrupt:
    until(lambda: not is_running(int(open("pid").read())))
else:
    raise AssertionError
""")

    def test_a_forked_process_opens_its_own_rack_and_spares_the_parents(self):
        self.skill("where", "In !`pwd`.")
        printed = self.script("""
import os, sys
app = skillrack.Mount.skills("app", [skillrack.HostSkill("style", "Read.", files={"rules.md": "Short."})])
rack = skillrack.Rack.open(watch="events", sources=[app], audit=lambda _: None, **options)
session = rack.session()
folder = session.invoke("style").skill_dir
session.invoke("where")
if os.fork() == 0:
    for call in (session.listing, lambda: session.invoke("where"), rack.reload, rack.close):
        try:
            call()
        except skillrack.Error as error:
            print(error.kind)
    del rack, session, call
    print(skillrack.Rack.open(**options).session().invoke("where").body)
    sys.exit()
print(os.wait()[1], os.listdir(folder), session.invoke("where").body)
""")
        body = f"In {self.project}."
        self.assertEqual(printed.splitlines(), [*["forked_process"] * 3, body, f"0 ['rules.md'] {body}"])

    def test_exit_with_calls_pending_is_quiet_and_leaves_nothing(self):
        self.sleeping_skill()
        printed = self.script("""
import asyncio, contextlib, os, threading
app = skillrack.Mount.skills("app", [skillrack.HostSkill("style", "Read.", files={"rules.md": "Short."})])
rack, asked = skillrack.Rack.open(watch="events", sources=[app], **options), threading.Semaphore(0)
print(rack.session().invoke("style").skill_dir)
stuck = rack.session(approver=lambda _: asked.release() or threading.Event().wait())

def quietly(call, *args, **more):
    def run():
        with contextlib.suppress(skillrack.Error):
            call(*args, **more)
    threading.Thread(target=run, daemon=True).start()

async def awaiting():
    async with skillrack.aio.Rack.open(**options) as other:
        await other.session(approver=lambda _: asked.release() or asyncio.Event().wait()).check_tool("Write", {})

quietly(rack.session().invoke, "slow", by="user")
quietly(list, rack.events())
quietly(asyncio.run, awaiting())
for number in range(50):
    quietly(stuck.check_tool, "Bash", {"command": f"rm {number}"})
for _ in range(51):
    asked.acquire()
until(lambda: os.path.exists("pid"))
""")
        self.assert_ends(self.sleeper())
        self.assertFalse((self.root / printed).exists())

    def test_exit_hands_over_the_audit_events(self):
        code = "rack = skillrack.Rack.open(audit=lambda it: print(it['event']), **options); rack.session().listing()"
        self.assertEqual(self.script(code), "listed")
