"""Starts the clfuse command, and lets it use the hosts that this Python has."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    os.environ["CLFUSE_PYTHON"] = os.environ.get("CLFUSE_PYTHON") or sys.executable
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that.
    command = Path(__file__).with_name("clfuse")
    os.execv(command, [str(command), *sys.argv[1:]])


if __name__ == "__main__":
    main()
