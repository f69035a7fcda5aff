"""A skillrack program, pointed at a temporary folder and nothing else."""

import json
import subprocess
from pathlib import Path
from typing import Any


class Scratch:
    def __init__(self, program: str, root: str) -> None:
        self.root = Path(root).resolve()
        self.program = str(Path(program).resolve())
        for folder in ("home", "managed", "project/.git", "bin"):
            (self.root / folder).mkdir(parents=True)

    def write(self, path: str, text: str) -> Path:
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        return file

    def call(self, *words: str, timeout: int = 60) -> dict[str, Any]:
        """Returns the JSON reply. Only the programs in `bin` are on the path."""
        options = ["--json", "--managed-dir", "../managed", "--without", "bundled", "--trust"]
        done = subprocess.run(
            [self.program, *options, *words],
            cwd=self.root / "project",
            env={"HOME": str(self.root / "home"), "PATH": str(self.root / "bin")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
            timeout=timeout,
        )
        if done.returncode not in (0, 1) or b"panicked" in done.stderr:
            raise RuntimeError(f"{words}: exit {done.returncode}: {done.stderr!r}")
        reply: dict[str, Any] = json.loads(done.stdout)
        return reply
