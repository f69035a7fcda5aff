"""fix.py PROGRAM RECORDS.jsonl...: after `check --fix`, every real file means what it did."""

import json
import sys
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

from scratch import Scratch


def meaning(scratch: Scratch, file: Path, text: bytes) -> tuple[dict[str, Any], bytes]:
    """Returns all that `show` says of this text, lines and faults aside, and what follows its header."""
    file.write_bytes(text)
    shown = scratch.call("show", str(file))
    del shown["diagnostics"]
    shown["commands"] = [command["command"] for command in shown["commands"]]
    return shown, text.split(b"---", 1)[1].split(b"\n---", 1)[1]


def main(program: str, *files: str) -> None:
    lines = [line for file in files for line in Path(file).read_bytes().splitlines()]
    with tempfile.TemporaryDirectory() as root:
        scratch = Scratch(program, root)
        originals = {}
        for number, record in enumerate(map(json.loads, lines)):
            path = PurePosixPath(record["path"])
            is_skill = path.name.lower() == "skill.md"
            place = f"{path.parent.name or 'it'}/{path.name}" if is_skill else "commands/it.md"
            file = scratch.write(f"project/{number}/{place}", record["text"])
            originals[file] = file.read_bytes()
        paths = list(map(str, originals))
        before = scratch.call("check", *paths)["diagnostics"]
        after = scratch.call("check", "--fix", *paths)["diagnostics"]
        fixed = {file: file.read_bytes() for file in originals if file.read_bytes() != originals[file]}
        for file, text in fixed.items():
            if meaning(scratch, file, originals[file]) != meaning(scratch, file, text):
                sys.exit(f"--fix changed the meaning of {file}")
    print(f"{len(lines)} files, {len(fixed)} fixed; findings fell from {len(before)} to {len(after)}")
    if not fixed or len(after) >= len(before):
        sys.exit("nothing was fixed, so this check saw nothing")


if __name__ == "__main__":
    main(*sys.argv[1:])
