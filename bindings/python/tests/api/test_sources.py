"""Where a rack's skills come from, and how it learns of changes."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import skillrack
from skillrack import HostSkill, Mount
from skillrack._options import RELEASE_DIR

from ..support import Project


class Database:
    def __init__(self, file):
        self.file = file
        self.run("CREATE TABLE skills (name TEXT PRIMARY KEY, text TEXT)")

    def run(self, statement, *values):
        with closing(sqlite3.connect(self.file)) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def list(self):
        return dict(self.run("SELECT name, text FROM skills"))

    def get(self, name):
        return self.list().get(name)

    def files(self, name):
        return {"about.md": f"About {name}.", "logo.bin": b"\xff"}


def next_change(events):
    return next(event for event in events if event["event"] == "changed")


class Sources(Project):
    def test_skills_are_given_in_code(self):
        style = HostSkill("style", "Read ${CLAUDE_SKILL_DIR}", files={"rules.md": "Short."})
        queue = HostSkill("queue", "", body=lambda call: f"{call.arguments} for {call.attributes['user']}")
        other = HostSkill("other", "", body=lambda _: "Another source.")
        rack = self.open(sources=[Mount.skills("app", [style, queue]), Mount.skills("more", [other])])
        session = rack.session(attributes={"user": "ada"})
        self.assertEqual(session.invoke("queue", "jobs").body, "jobs for ada")
        self.assertEqual(session.invoke("other").body, "Another source.")
        self.assertEqual((self.root / session.invoke("style").skill_dir / "rules.md").read_text(), "Short.")

    def test_a_database_supplies_skills(self):
        database = Database(self.root / "skills.db")
        database.run("INSERT INTO skills VALUES ('greet', 'Say hello.')")
        rack = self.open(sources=[Mount.source("db", database, trust="local")])
        session, events = rack.session(), rack.events()
        self.assertEqual(session.invoke("greet").body, "Say hello.")
        self.assertEqual(session.read_file("greet", "logo.bin"), b"\xff")
        database.run("UPDATE skills SET text = 'Say hi.'")
        rack.source_changed("db")
        self.assertEqual(next_change(events)["changed"], ["greet"])
        self.assertEqual(session.invoke("greet").body, "Say hi.")

    def test_a_source_may_list_only_names_and_is_remote_by_default(self):
        class Names:
            def list(self):
                yield "where"

            def get(self, name):
                return "In !`pwd`."

        self.assertEqual(
            self.open(sources=[Mount.source("names", Names())]).session().invoke("where").body, "In !`pwd`."
        )

    def test_sources_are_added_ranked_replaced_and_removed(self):
        self.skill("greet", "From the project.")
        rack = self.open()
        body = lambda: rack.session().invoke("greet").body
        rack.add_source(Mount.skills("app", [HostSkill("greet", "From the app.")]))
        self.assertEqual(body(), "From the project.")
        rack.set_priority("app", 750)
        self.assertEqual(body(), "From the app.")
        rack.replace_source(Mount.skills("app", [HostSkill("greet", "From its next version.")], priority=750))
        self.assertEqual(body(), "From its next version.")
        rack.remove_source("app")
        self.assertEqual(body(), "From the project.")

    def test_a_shared_library_is_mounted_in_this_process_or_its_own(self):
        self.write("vendor/skills/greet/SKILL.md", "Say hello.")
        git = [
            "git",
            "-C",
            self.project / "vendor",
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
        ]
        for words in (["init"], ["add", "."], ["commit", "-m", "Add a skill"]):
            subprocess.run([*git, *words], env=self.options["env"], capture_output=True, check=True)
        library, options = (
            shutil.copy(next((RELEASE_DIR / "extra").glob("*git*")), self.root),
            {"url": (self.project / "vendor").as_uri()},
        )
        for isolated in (False, True):
            rack = self.open(sources=[Mount.library(library, options=options)], isolated=isolated)
            self.assertEqual(
                [(it.isolated, it.error) for it in rack.sources() if it.name == "git"], [(isolated, None)]
            )
            self.assertEqual(rack.session().invoke("greet").body, "Say hello.")
        with self.fails("source_failed"):
            rack.add_source(Mount.library(self.root / "missing.so"))

    def test_an_edit_reaches_the_racks_of_a_pool(self):
        self.skill("greet", "Say hello.")
        with skillrack.Pool(watch="events") as pool:
            racks = [self.open(pool=pool) for _ in range(2)]
            streams = [rack.events() for rack in racks]
            self.skill("greet", "Say hi there.")
            for rack, events in zip(racks, streams, strict=True):
                self.assertEqual(next_change(events)["changed"], ["greet"])
                self.assertEqual(rack.session().invoke("greet").body, "Say hi there.")
                rack.close()
                self.assertEqual(list(events), [])
        with self.fails("closed"):
            self.open(pool=pool)

    def test_the_program_comes_along(self):
        self.assertIn(
            "skillrack", subprocess.check_output([sys.executable, "-m", "skillrack", "--version"], text=True)
        )
