"""The command: arguments in, text out. Nothing heavy is imported until a command has been chosen."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from tiewise import __version__
from tiewise.cli.commands import COMMANDS, Misuse, overview
from tiewise.errors import TiewiseError, suggestion

_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141
_INTERRUPTION = "tiewise: interrupted."


def _say(message: object) -> None:
    with suppress(OSError):  # a closed pipe must not cost the files that are still to be written
        print(message, file=sys.stderr)


def _end_if_interrupted(lost: "sys.UnraisableHookArgs") -> None:
    """A Ctrl-C that lands in a callback of the compiler cannot be raised, and the work would go on."""
    if lost.exc_type is KeyboardInterrupt:
        _say(_INTERRUPTION)
        os._exit(_INTERRUPTED)
    sys.__unraisablehook__(lost)


def _dispatch(words: Sequence[str]) -> int:
    name, *rest = words or ["--help"]
    if name in ("-h", "--help", "help", "--version"):
        print(f"tiewise {__version__}" if name == "--version" else overview())
        return 0
    if name not in COMMANDS:
        raise Misuse(
            f"tiewise: no command {name!r}.{suggestion(name, COMMANDS)} `tiewise --help` lists them."
        )
    from tiewise.cli.invocation import invoke

    invoke(name, rest)
    sys.stdout.flush()
    return 0


def main(words: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    if words is None:
        # Searching the libraries' objects for garbage, on import and at exit, is a third of a small fit.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        sys.unraisablehook = _end_if_interrupted
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"tiewise: warning: {message}")
            return _dispatch(sys.argv[1:] if words is None else words)
    except Misuse as error:
        _say(error)
        return _MISUSED
    except TiewiseError as error:
        _say("\n".join([f"tiewise: {error}", *getattr(error, "__notes__", [])]))
    except MemoryError:
        _say("tiewise: out of memory. Select a part of the data, or ask for fewer simulations.")
    except BrokenPipeError:
        # As after `| head`. Python would complain again when it flushes the pipe at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        _say(f"tiewise: {error}")
    except KeyboardInterrupt:
        _say(_INTERRUPTION)
        return _INTERRUPTED
    return _FAILED
