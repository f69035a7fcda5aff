"""Installs the npm package as a user would, outside the checkout and with no Rust on the path, and uses it.

Usage: npm_package.py TARBALL WHEEL CONFORM_SCRIPT CASES...

It runs the program, the examples, the reference cases, and a session that Python has saved. It needs Node 22.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pages

SOURCES = pages.CHECKOUT / "bindings/node"
GUARDED = """---
allowed-tools: Bash(make)
disallowed-tools: Bash(curl:*)
hooks: {PreToolUse: [{hooks: [{type: command, command: "grep -q 'rm -r' && exit 2; exit 0"}]}]}
---
Go."""
MODEL = """import { MockLanguageModelV4 } from "ai/test";
const call = { type: "tool-call", toolCallId: "1", toolName: "run", input: '{"cmd": "make"}' };
const usage = { inputTokens: {}, outputTokens: {} };
const reply = { content: [call], finishReason: { unified: "tool-calls" }, usage, warnings: [] };
export const model = new MockLanguageModelV4({ doGenerate: reply });"""
SAVE = """import skillrack
session = skillrack.Rack.open(".").session()
session.invoke("guarded", by="user")
print(session.save())"""
RESTORE = """import { Rack } from "skillrack";
const session = await (await Rack.open()).restore(process.argv[1]);
for (const command of ["make", "curl x", "rm -r x", "cmake"])
  console.log((await session.checkTool("Bash", { command })).verdict);"""


def check(root: Path, tarball: Path, wheel: Path, conform: Path, *cases: Path) -> None:
    node, project = Path(shutil.which("node") or "node"), root / "project"
    (project / ".git").mkdir(parents=True)
    (project / "package.json").write_text('{"type": "module"}')
    pins = json.loads((SOURCES / "package.json").read_text())["devDependencies"]
    wanted = [str(tarball), *(f"{name}@{pins[name]}" for name in ("ai", "zod", "typescript", "@types/node"))]
    subprocess.run(["npm", "install", "--loglevel=error", *wanted], cwd=project, check=True)

    def run(*command: str | Path, **more: str) -> str:
        env = {"HOME": str(root / "home"), "PATH": f"{node.parent}:/usr/bin:/bin", **more}
        return subprocess.check_output(command, cwd=project, env=env, text=True)

    (project / "model.mjs").write_text(MODEL)
    for page, language, results in [
        ("docs/guides/typescript.md", "sh", ["Review pull request 42", "tool-approval-request"]),
        ("README.md", "js", ["Review pull request 42"]),
    ]:
        examples = pages.examples(page, language, project)
        command = ["bash", "-ec"] if language == "sh" else ["node", "--input-type=module", "-e"]
        printed = run(*command, "\n".join(examples))
        assert all(result in printed for result in results), f"{page}: {printed}"
        print(f"{page}: its examples ran")
    shutil.copy(SOURCES / "examples/ai.ts", project)
    run(
        "npx",
        "tsc",
        "--strict",
        "--noEmit",
        "--skipLibCheck",
        "--module",
        "nodenext",
        "--types",
        "node",
        "ai.ts",
    )
    assert "pretends to run `make release`" in run("node", "ai.ts")

    (root / "home/.claude/skills/guarded").mkdir(parents=True)
    (root / "home/.claude/skills/guarded/SKILL.md").write_text(GUARDED)
    install = ["-m", "pip", "install", "-q", "--disable-pip-version-check", "--no-index", "--target"]
    subprocess.run([sys.executable, *install, root / "python", wheel], check=True)
    saved = run(sys.executable, "-c", SAVE, PYTHONPATH=str(root / "python"))
    assert run("node", "--input-type=module", "-e", RESTORE, saved).split() == [
        "allow",
        "deny",
        "deny",
        "ask",
    ]
    print("A session that Python saved is restored in Node")

    stand_in = project / "stand-in.js"
    stand_in.write_text(f"#!{node}\n{(SOURCES / 'test/as_program.js').read_text()}")
    stand_in.chmod(0o755)
    subprocess.run([sys.executable, conform, stand_in, *cases], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        check(Path(folder).resolve(), *(Path(argument).resolve() for argument in sys.argv[1:]))
