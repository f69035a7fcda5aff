"""A project in a temporary folder, with a home and a managed folder of its own."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import skillrack

PATIENCE = 120
"""Seconds after which something that should happen at once counts as hung."""
GRANTING = "---\ndescription: Ship it.\nallowed-tools: Bash(git push:*)\n---\nPush the branch."
FORKED = "---\ndescription: Audit.\ncontext: fork\nallowed-tools: Bash(git push:*)\n---\nAudit $0."
SLEEPING = "---\nallowed-tools: Bash(sh:*)\n---\n!`sh sleep.sh`"
PUSH = {"command": "git push"}


def options_for(root):
    home = {"HOME": f"{root}/home", "TMPDIR": f"{root}/tmp", "PATH": "/usr/bin:/bin"}
    return {
        "env": home,
        "inherit_env": False,
        "managed_dir": f"{root}/managed",
        "without": ["bundled"],
        "trust": True,
    }


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    # Where nobody reaps orphans, one that has ended stays as a zombie.
    with contextlib.suppress(OSError):
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    return True


class Project(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()
        self.project = self.root / "project"
        for name in ("home", "managed", "tmp", "project/.git"):
            (self.root / name).mkdir(parents=True)
        self.options = options_for(self.root)

    def write(self, path, text):
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def skill(self, name, text):
        self.write(f".claude/skills/{name}/SKILL.md", text)

    def sleeping_skill(self):
        """Adds `slow`, whose command does not end."""
        self.skill("slow", SLEEPING)
        self.write("sleep.sh", "echo $$ >pid.part; mv pid.part pid; exec sleep 600")

    def sleeper(self):
        """Waits for the command of `slow` to start, and returns its process id."""
        until((self.project / "pid").exists)
        return int((self.project / "pid").read_text())

    def assert_ends(self, pid):
        until(lambda: not is_running(pid))

    def open(self, **options):
        rack = skillrack.Rack.open(self.project, **{**self.options, **options})
        self.addCleanup(rack.close)
        return rack

    @contextlib.contextmanager
    def fails(self, kind, saying=""):
        with self.assertRaises(skillrack.Error) as caught:
            yield caught
        self.assertEqual(caught.exception.kind, kind, caught.exception)
        self.assertIn(saying, str(caught.exception))

    def script(self, code):
        """Runs Python in a new process, where `options` and `until` are defined. It must end quietly."""
        start = f"import skillrack; from tests.support import options_for, until; options = options_for('{self.root}')\n"
        env = {
            "PATH": "/usr/bin:/bin",
            "PYTHONPATH": str(Path(__file__).parents[1]),
            "HOME": str(self.root / "home"),
        }
        command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", start + code]
        done = subprocess.run(
            command, cwd=self.project, env=env, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout.strip()
