"""What only Windows does: finding programs, ending them, the registry, and paths with a drive."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path

from project import Project, expect
from under_wine import for_windows, wine_environment

STAND_IN = Path(__file__).with_name("stand_in.c")
POLICY_KEY = r"HKLM\SOFTWARE\Policies\ClaudeCode"


def install_shells(project: Project) -> None:
    """Lays stand-ins out as Git for Windows does, with only `cmd` on the PATH."""
    for name in ("Git/cmd/git.exe", "Git/bin/bash.exe", "system/bash.exe", "system/powershell.exe"):
        project.compile(name, STAND_IN)
    folders = (for_windows(str(project.root / name)) for name in ("system", "Git/cmd"))
    project.env["WINEPATH"] = ";".join(folders)


def shells(project: Project) -> None:
    install_shells(project)
    # Windows itself would look in the working directory first.
    project.compile("project/powershell.exe", STAND_IN)
    project.skill("bash", "!`echo hi`")
    body = project.outcome("bash")
    expect("bash is Git's", body.endswith("/Git/bin/bash.exe runs echo hi"), body)
    project.skill("pwsh", "!`Get-Date`", "shell: powershell\nallowed-tools: PowerShell")
    body = project.outcome("pwsh")
    expect("Windows PowerShell stands in for pwsh", "/system/powershell.exe runs" in body, body)


def cmd_programs(project: Project, release: Path) -> None:
    project.place("served/brew/SKILL.md").write_text("---\nname: brew\ndescription: Tea.\n---\nSteep.")
    program, served = (
        for_windows(str(path)) for path in (release / "bin/skillrack.exe", project.root / "served")
    )
    project.place("npm/kitchen.cmd").write_text(f"@{program} --bare --skills-dir {served} %*\r\n")
    project.env["WINEPATH"] = for_windows(str(project.root / "npm"))
    servers = project.place("servers.json")
    servers.write_text(json.dumps({"mcpServers": {"kitchen": {"command": "kitchen", "args": ["serve"]}}}))
    body = project.outcome("--mcp-config", str(servers), "kitchen:brew")
    expect("an MCP server starts from a .cmd file", "Steep." in body, body)


def process_trees(project: Project) -> None:
    install_shells(project)
    hook = {"type": "command", "command": "spawn hang", "timeout": 10}
    hooks = json.dumps({"hooks": {"UserPromptExpansion": [{"matcher": "hang", "hooks": [hook]}]}})
    project.place("home/.claude/settings.json").write_text(hooks)
    for name, command in [("hang", "probe"), ("leave", "spawn"), ("probe", "probe")]:
        project.skill(name, f"!`{command}`", "allowed-tools: Bash")
    try:
        # The probe runs after the hook, and before the program's own exit would end the job anyway.
        expect("a timeout ends a hook's descendants", (seen := project.outcome("hang")) == "ended", seen)
        project.outcome("leave")
        expect("a background job outlives its command", (seen := project.outcome("probe")) == "alive", seen)
    finally:
        project.place("project/stop").touch()


def registry(project: Project, wine: Callable[..., None]) -> None:
    project.skill("deploy", "Go.")
    # The managed folder is now the one inside wine's own drive C.
    project.managed = []
    expect("without a policy a skill runs", (body := project.outcome("deploy")) == "Go.", body)
    policy = json.dumps({"permissions": {"deny": ["Skill(deploy)"]}})
    wine("reg", "add", POLICY_KEY, "/f", "/v", "Settings", "/d", policy)
    try:
        kind = project.outcome("deploy")
    finally:
        wine("reg", "delete", POLICY_KEY, "/f")
    expect("a policy in the registry binds the user", kind == "permission_denied", kind)


def paths(project: Project) -> None:
    install_shells(project)
    secrets = project.place("project/secrets/key").parent
    on_drive = for_windows(str(secrets))
    in_bash = f"/z{secrets}"
    for rule in (on_drive + r"\**", on_drive.replace("\\", "/").lower(), f"/{in_bash}/*", r".\secrets\**"):
        outcomes = []
        for file in ("public/key", "secrets/key", rf"'{on_drive}\key'", f"{in_bash}/key"):
            project.skill("read", f"!`cat {file}`", "allowed-tools: Bash")
            outcomes.append(project.outcome("--deny", f"Read({rule})", "read"))
        holds = "runs cat" in outcomes[0] and outcomes[1:] == ["shell_permission"] * 3
        expect(f"Read({rule}) denies each spelling", holds, outcomes)

    script = "${CLAUDE_SKILL_DIR}/run.sh"
    project.skill("script", f"!`{script} now`", f"allowed-tools: Bash({script} *)", under="project")
    expect("a project needs trust", (kind := project.outcome("script")) == "untrusted_project", kind)
    project.run("trust")
    body = project.outcome("script")
    expect("a grant covers the script in a skill's folder", body.endswith("/script'/run.sh now"), body)


def check(new_project: Callable[[], Project], release: Path) -> None:
    def wine(*command: str) -> None:
        subprocess.run(["wine", *command], env=wine_environment(release), capture_output=True, check=False)

    shells(new_project())
    cmd_programs(new_project(), release)
    process_trees(new_project())
    registry(new_project(), wine)
    paths(new_project())
