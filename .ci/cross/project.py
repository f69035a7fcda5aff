"""A temporary project and home, in which the emulated program runs."""

import json
import subprocess
from pathlib import Path
from typing import Any

PATIENCE = 120


def expect(what: str, holds: bool, seen: object) -> None:
    if not holds:
        raise SystemExit(f"FAIL {what}: {seen}")
    print(f"ok {what}", flush=True)


class Project:
    def __init__(self, program: Path, compiler: str, root: Path) -> None:
        self.compiler, self.root = compiler, root
        for folder in ("home/.claude/skills", "managed", "project"):
            (root / folder).mkdir(parents=True)
        self.command = [str(program), "--json", "--without", "bundled"]
        self.managed = ["--managed-dir", str(root / "managed")]
        self.env = {"HOME": str(root / "home"), "PATH": "/usr/bin:/bin"}

    def place(self, name: str) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def skill(self, name: str, body: str, header: str = "", under: str = "home") -> None:
        text = f"---\ndescription: A test.\n{header}\n---\n{body}"
        self.place(f"{under}/.claude/skills/{name}/SKILL.md").write_text(text)

    def compile(self, name: str, *arguments: str | Path) -> Path:
        subprocess.run([self.compiler, "-o", self.place(name), *arguments], check=True)
        return self.root / name

    def start(self, *arguments: str, stderr: int | None = None) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [*self.command, *self.managed, *arguments],
            cwd=self.root / "project",
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        )

    def run(self, *arguments: str) -> Any:
        return json.loads(self.start(*arguments).communicate(timeout=PATIENCE)[0])

    def outcome(self, *arguments: str) -> str:
        """Invokes a skill, and returns its body or the kind of its error."""
        reply = self.run("run", *arguments)
        return str(reply["error"]["kind"] if "error" in reply else reply["body"])
