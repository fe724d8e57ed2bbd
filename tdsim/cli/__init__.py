"""The `tdsim` command. Only the window and pictures import Qt."""

import io
import os
import sys
from collections.abc import Sequence

from tdsim.cli.arguments import parse
from tdsim.errors import TdsimError


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding="utf-8", errors="backslashreplace"
            )  # arrows and Greek, also in a pipe
    try:
        options = parse(sys.argv[1:] if argv is None else argv)
        status: int = options.command(options)
        sys.stdout.flush()
        return status
    except TdsimError as error:
        print(f"tdsim: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
