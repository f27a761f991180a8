"""The `kentron` command."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from kentron.cli.messages import say
from kentron.extras import MissingExtraError
from kentron.tables.errors import InputError
lazy from kentron.cli.app import run

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if arguments is None:  # the process is ours
        # Searching the libraries' objects for garbage, as they load and at exit, finds none.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    try:
        run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except (InputError, MissingExtraError) as error:
        say(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        say("interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # as in `kentron fit ... | head`; Python flushes once more at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return 0
