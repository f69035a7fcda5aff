"""Answers `list`, `prompt` and `run` as the program does, but through the Python package.

It takes only the options that the reference cases use, so that their runner can run it in the program's place.
"""

import argparse
import dataclasses
import json
import sys

import skillrack


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    for flag in ("--json", "--trust", "--bare"):
        parser.add_argument(flag, action="store_true")
    for repeated in ("--without", "--add-dir", "--plugin-dir", "--touch", "--allow", "--deny"):
        parser.add_argument(repeated, action="append", default=[])
    parser.add_argument("--managed-dir")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list")
    commands.add_parser("prompt")
    run = commands.add_parser("run")
    run.add_argument("--as", dest="by")
    run.add_argument("--session-id")
    run.add_argument("--args", default="")
    run.add_argument("name")
    parser.set_defaults(session_id="")
    return parser.parse_args()


def answer(given: argparse.Namespace) -> object:
    with skillrack.Rack.open(
        ".",
        managed_dir=given.managed_dir,
        trust=given.trust,
        bare=given.bare,
        without=given.without,
        add_dirs=given.add_dir,
        plugin_dirs=given.plugin_dir,
        allow=given.allow,
        deny=given.deny,
    ) as rack:
        rack.load_all()
        session = rack.session(id=given.session_id)
        session.touch(given.touch)
        if given.command == "prompt":
            return session.listing()
        if given.command == "list":
            active = [skill for skill in session.skills() if skill.status == "active"]
            return {"skills": active, "diagnostics": rack.diagnostics()}
        return dataclasses.replace(session.invoke(given.name, given.args, by=given.by), fork=None)


if __name__ == "__main__":
    try:
        print(json.dumps(answer(parse()), default=vars))
    except skillrack.Error as error:
        print(json.dumps({"error": {"kind": error.kind, "message": error.message}}))
        sys.exit(1)
