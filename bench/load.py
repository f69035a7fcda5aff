"""Loads the skills of the working directory, and prints their number and the seconds that this took.

Usage: load.py listing|skills|deepagents MANAGED_DIR
"""

import sys
import time
from collections.abc import Callable
from typing import Any


def ours(method: str, managed_dir: str) -> Callable[[], int]:
    import skillrack

    def load() -> int:
        session = skillrack.Rack.open(".", managed_dir=managed_dir).session()
        if method == "skills":
            return len(session.skills())
        listing = session.listing()
        return len(listing.entries) + len(listing.omitted)

    return load


def deepagents() -> Callable[[], int]:
    from deepagents.backends import FilesystemBackend
    from deepagents.middleware import SkillsMiddleware

    def load() -> int:
        backend = FilesystemBackend(".", virtual_mode=True)
        middleware: Any = SkillsMiddleware(backend=backend, sources=["/.agents/skills"])
        return len(middleware.before_agent({}, None, {})["skills_metadata"])

    return load


load = deepagents() if sys.argv[1] == "deepagents" else ours(*sys.argv[1:])
started = time.perf_counter()
print(load(), time.perf_counter() - started)
