"""Runs a cross-built release under its emulator: `check.py PLATFORM C_COMPILER RELEASE SHARED`."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import windows
from project import PATIENCE, Project, expect
from under_wine import for_windows, wine_environment

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
ONLY_LOOK_LIKE_COMMANDS = ("shell-block-unclosed", "shell-bang-ends-code-span")


@contextmanager
def wine(compiler: str, release: Path) -> Iterator[list[str]]:
    shim = release / "bin/bcryptprimitives.dll"
    subprocess.run([compiler, "-shared", "-o", shim, HERE / "process_prng.c", "-ladvapi32"], check=True)
    env = wine_environment(release)
    Path(env["WINEPREFIX"]).mkdir(exist_ok=True)
    quiet: dict[str, Any] = {"env": env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # Without a server that stays, each run would start wine's services again.
    subprocess.run(["wineserver", "--persistent"], check=True, **quiet)
    try:
        subprocess.run(["wine", "wineboot", "--init"], check=True, **quiet)
        yield [sys.executable, str(HERE / "under_wine.py"), str(release)]
    finally:
        subprocess.run(["wineserver", "--kill"], check=False, **quiet)


@contextmanager
def qemu(_compiler: str, release: Path) -> Iterator[list[str]]:
    yield ["/usr/bin/qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", str(release / "bin/skillrack")]


def needs_bash(case: dict[str, Any]) -> bool:
    """Whether it invokes a skill that embeds a command, and expects more than a refusal before any runs."""
    expected = case.get("ours", case["expect"])
    files = json.dumps(case.get("files", {}))
    embeds = re.search(r"!`|```!", files) is not None and "disableSkillShellExecution" not in files
    embeds &= case["id"] not in ONLY_LOOK_LIKE_COMMANDS
    runs = expected.get("error") in (None, "shell_failed", "shell_timeout")
    return "invoke" in case["action"] and embeds and runs


def cases_for_wine(cases: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for case in cases:
        if case["id"] == "discovery-symlink-dedup":
            print(f"Left out {case['id']}: wine shows a link as an ordinary folder")
        elif case["id"] == "discovery-odd-directory-names":
            print(f"Took `a:b` out of {case['id']}: no name on Windows holds a colon")
            files = {name: text for name, text in case["files"].items() if "a:b" not in name}
            expected = case.get("ours", case["expect"])
            listed = [name for name in expected["listed"] if name != "a:b"]
            yield case | {"files": files, "ours": expected | {"listed": listed}}
        elif not needs_bash(case):
            yield case


def run_cases(program: Path, shared: Path, is_windows: bool) -> int:
    cases = [case for file in sorted(shared.glob("cases/*.json")) for case in json.loads(file.read_bytes())]
    chosen = list(cases_for_wine(cases)) if is_windows else cases
    print(f"Running {len(chosen)} of {len(cases)} cases", flush=True)
    file = program.with_name("cases.json")
    file.write_text(json.dumps(chosen))
    return subprocess.run([sys.executable, shared / "conform.py", program, file], check=False).returncode


def vendor_library(project: Project, is_windows: bool) -> None:
    sources = [REPOSITORY / "plugins/c-example/greeter.c", *([HERE / "noisy.c"] if is_windows else [])]
    name = "greeter.dll" if is_windows else "libgreeter.so"
    library = str(project.compile(name, "-shared", "-fPIC", f"-I{REPOSITORY}/crates/abi/include", *sources))
    # Under qemu a program cannot start another of its own kind, so the library cannot be isolated.
    source = {"library": for_windows(library)} if is_windows else {"library": library, "isolated": False}
    config = {"version": 1, "sources": [source]}
    project.place("home/.config/skillrack/config.json").write_text(json.dumps(config))
    body = project.outcome("greet", "Ada")
    expect("a vendor's library supplies a skill", body.startswith("Welcome Ada"), body)


def hot_reload(project: Project) -> None:
    watch = project.start("watch", stderr=subprocess.PIPE)
    overdue = threading.Timer(PATIENCE, os.killpg, [watch.pid, signal.SIGKILL])
    overdue.start()
    events = map(json.loads, watch.stdout or ())
    try:
        expect("watching starts", any(event["event"] == "ready" for event in events), "no event")
        project.skill("new", "Go.")
        expect("a new skill is reported", any("new" in it.get("added", []) for it in events), "no event")
        project.place("home/.claude/skills/new/SKILL.md").unlink()
        expect("a lost skill is reported", any("new" in it.get("removed", []) for it in events), "no event")
    finally:
        overdue.cancel()
        os.killpg(watch.pid, signal.SIGKILL)
        warnings = watch.communicate()[1]
    expect("file events work, with no warning that it polls", not warnings, warnings)


def main() -> int:
    platform, compiler, folder, shared = sys.argv[1:]
    release, is_windows = Path(folder).resolve(), platform == "windows"
    emulator = wine if is_windows else qemu
    with emulator(compiler, release) as command, tempfile.TemporaryDirectory() as root:
        program = Path(root) / "skillrack"
        program.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        program.chmod(0o755)

        def new_project() -> Project:
            return Project(program, compiler, Path(tempfile.mkdtemp(dir=root)))

        vendor_library(new_project(), is_windows)
        hot_reload(new_project())
        if is_windows:
            windows.check(new_project, release)
        return run_cases(program, Path(shared), is_windows)


if __name__ == "__main__":
    sys.exit(main())
