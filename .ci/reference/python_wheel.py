"""Installs the wheel as a user would, outside the checkout and with no Rust on the path, and uses it.

Usage: python_wheel.py WHEEL CONFORM_SCRIPT CASES...

It runs the program, the Python examples of the README and the guide, and the reference cases.
"""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pages

PAGES = ["docs/guides/python.md", "README.md"]


def check(root: Path, wheel: Path, conform: Path, *cases: Path) -> None:
    python, project = root / "venv/bin/python", root / "project"
    venv.create(root / "venv", with_pip=True)
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "--disable-pip-version-check", "--no-index", wheel], check=True
    )
    (project / ".git").mkdir(parents=True)

    def run(*command: str | Path) -> str:
        env = {"HOME": str(root / "home"), "PATH": f"{python.parent}:/usr/bin:/bin"}
        return subprocess.check_output(command, cwd=project, env=env, text=True)

    for page in PAGES:
        examples = pages.examples(page, "python", project)
        assert examples, f"{page} has no example"
        # A page's examples build on each other.
        run(python, "-c", "\n".join(examples))
        print(f"{page}: {len(examples)} examples ran")

    assert "Review pull request 42" in run("skillrack", "run", "--trust", "review", "42")

    stand_in = root / "stand-in"
    stand_in.write_text(f"#!{python}\n{(pages.CHECKOUT / '.ci/reference/python_cases.py').read_text()}")
    stand_in.chmod(0o755)
    subprocess.run([python, conform, stand_in, *cases], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        check(Path(folder).resolve(), *(Path(argument).resolve() for argument in sys.argv[1:]))
