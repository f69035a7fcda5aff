"""Runs a Windows release's program as if it were a Linux one: `under_wine.py RELEASE ARGUMENT...`.

Paths go in as Windows spells them, with a drive letter, and come out as Linux does.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

# In JSON, with its backslashes doubled.
WINDOWS_PATH = re.compile(r'Z:((?:\\\\|/)(?:\\\\|[^\s"|\\])*)')


def for_windows(text: str) -> str:
    is_path = text.startswith("/") and os.path.isdir("/".join(text.split("/")[:3]))
    return "Z:" + text.replace("/", "\\") if is_path else text


def wine_environment(release: Path) -> dict[str, str]:
    prefix = str(release / "wine")
    return {"PATH": "/usr/bin:/bin", "HOME": prefix, "WINEPREFIX": prefix, "WINEDEBUG": "-all"}


def main() -> int:
    release, arguments = Path(sys.argv[1]), sys.argv[2:]
    env = {name: for_windows(value) for name, value in os.environ.items()}
    # Wine keeps HOME to itself, and passes WINEHOME on in its place.
    env |= {"WINEHOME": env["HOME"], **wine_environment(release)}
    command = ["wine", str(release / "bin/skillrack.exe"), *map(for_windows, arguments)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for line in process.stdout or ():
            print(WINDOWS_PATH.sub(lambda path: path[1].replace("\\\\", "/"), line), end="", flush=True)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main())
