"""The code blocks of the manual's pages."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def examples(page: str, language: str, project: Path) -> list[str]:
    """Writes the blocks that name a file into the project, and returns the others in this language."""
    found = []
    for info, text in BLOCK.findall((CHECKOUT / page).read_text()):
        if named := re.search(r"file=(\S+)", info):
            (project / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (project / named[1]).write_text(text)
        elif info == language:
            found.append(text)
    return found
