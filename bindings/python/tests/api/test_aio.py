"""The asyncio API."""

import asyncio
import contextvars
import inspect
import unittest

import skillrack
from skillrack import Mount, aio

from ..support import FORKED, GRANTING, PUSH, Project


class Aio(Project, unittest.IsolatedAsyncioTestCase):
    async def session(self, **options):
        rack = await asyncio.create_task(aio.Rack.open(self.project, **self.options))
        self.addAsyncCleanup(rack.close)
        return rack.session(**options)

    def test_it_has_the_same_methods(self):
        def methods(kind):
            public = [
                (name, it) for name, it in inspect.getmembers(kind, callable) if not name.startswith("_")
            ]
            return {
                name: [(p.name, p.default) for p in inspect.signature(it).parameters.values()]
                for name, it in public
            }

        for name in ("Rack", "Session", "Fork", "Pool", "Events"):
            self.assertEqual(methods(getattr(aio, name)), methods(getattr(skillrack, name)))

    async def test_async_callbacks_run_on_the_loop_in_the_hosts_context(self):
        user, loop = contextvars.ContextVar("user"), asyncio.get_running_loop()

        async def approver(_):
            return asyncio.get_running_loop() is loop and user.get() == "ada"

        self.skill("ship", GRANTING)
        user.set("ada")
        session = await self.session(approver=approver)
        self.assertEqual((await session.invoke("ship")).body, "Push the branch.")

    async def test_an_async_source_signals_changes(self):
        skills = {"greet": "Say hello."}

        class Store:
            async def list(self):
                return skills

            async def get(self, name):
                return skills.get(name)

        async with aio.Rack.open(self.project, sources=[Mount.source("db", Store())], **self.options) as rack:
            events = rack.events()
            skills["wave"] = "Wave."
            rack.source_changed("db")
            self.assertEqual((await anext(events))["added"], ["wave"])
            self.assertEqual((await (await rack.restore(rack.session().save())).invoke("wave")).body, "Wave.")
        self.assertEqual([event async for event in events], [])

    async def test_cancelling_a_task_ends_its_command(self):
        self.sleeping_skill()
        session = await self.session()
        task = asyncio.create_task(session.invoke("slow", by="user"))
        sleeper = await asyncio.to_thread(self.sleeper)
        task.cancel()
        with self.assertRaises(asyncio.CancelledError):
            await task
        self.assert_ends(sleeper)
        self.assertEqual((await session.check_tool("Bash", {"command": "sh x"})).verdict, "ask")

    async def test_cancelling_a_task_cancels_its_agent(self):
        started, cancelled = asyncio.Event(), asyncio.Event()

        async def agent(_, fork):
            self.assertIsNone((await fork.permit("Bash", PUSH)).refusal)
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

        self.skill("audit", FORKED)
        fork = (await (await self.session()).invoke("audit", by="user")).fork
        task = asyncio.create_task(fork.run(agent))
        await started.wait()
        task.cancel()
        await cancelled.wait()

    async def test_the_deadline_ends_a_fork(self):
        self.skill("audit", FORKED)
        fork = (await (await self.session()).invoke("audit", by="user")).fork
        with self.fails("fork_limit"):
            await fork.run(lambda *_: asyncio.Event().wait(), deadline=0.05)
