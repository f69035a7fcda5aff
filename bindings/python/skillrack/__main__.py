"""Runs the `skillrack` program that comes with this package."""

import os
import signal
import subprocess
import sys

from ._options import RELEASE_DIR


def main() -> None:
    if sys.platform == "win32":
        # The program gets Ctrl-C too, and decides how to end.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([RELEASE_DIR / "bin/skillrack.exe", *sys.argv[1:]]))
    # Python ignores these, and the program and its commands would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    program = str(RELEASE_DIR / "bin/skillrack")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
