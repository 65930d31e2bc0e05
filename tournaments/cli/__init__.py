"""The command line: it finds the command, and turns errors into messages and exit codes."""

import argparse
import gc
import itertools
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

import argcomplete

from tournaments.cli.parser import BAD_INPUT, DONE, FAILED, INTERRUPTED, make_parsers
from tournaments.cli.streams import guarded_streams
from tournaments.config.installation import HiddenPackageError, require_own_packages

_KERNELS_A_LINE = 30


def main(argv: Sequence[str] | None = None) -> int:
    code = DONE
    with guarded_streams() as stdout:
        try:
            arguments = _parse(list(sys.argv[1:] if argv is None else argv))
            # `replay` prints as it goes, and must still write its JSON if stdout is closed.
            stdout.keeps_going = getattr(arguments, "json", None) is not None
            require_own_packages()
            if argv is None:
                _import_and_freeze(arguments.function)
            code = _execute(arguments)
        except HiddenPackageError as error:
            print(f"error: {error}", file=sys.stderr)
            code = BAD_INPUT
        except KeyboardInterrupt:
            code = INTERRUPTED
    if argv is None:  # whatever a bot still prints as the process exits is no result
        os.dup2(2, 1)
    return code or (FAILED if stdout.failure else DONE)


def _parse(argv: list[str]) -> argparse.Namespace:
    """Parse without importing the command, so that help and usage errors come at once."""
    gelt, parsers = make_parsers()
    argcomplete.autocomplete(gelt)
    if not argv or argv[0] not in parsers:
        gelt.parse_args(argv[:1] or ["--help"])  # which exits, with help or an error
    # Only a parser without subcommands lets options stand between its positional arguments.
    return parsers[argv[0]].parse_intermixed_args(argv[1:])


def _import_and_freeze(function: str) -> None:
    """Import a command with garbage collection off, which saves a sixth of a short one's time."""
    gc.disable()
    resolve_name(function)
    gc.freeze()
    gc.enable()


def _execute(arguments: argparse.Namespace) -> int:
    from envs.core.faults import Fault, MachineError
    from envs.inputs.errors import InputError
    from envs.jit.cache import compile_listeners
    from tournaments.play.dealing import AgentFaultError
    from tournaments.play.executors import RunError
    from tournaments.present.terminal import say

    kernels = itertools.count()

    def announce() -> None:
        if not (done := next(kernels)):
            say("Compiling what this needs. It can take half a minute, and is kept for next time.")
        elif done % _KERNELS_A_LINE == 0 and sys.stderr.isatty():
            say(f"Still compiling: {done} functions so far.")

    compile_listeners.append(announce)
    try:
        return int(resolve_name(arguments.function)(arguments))
    except InputError as error:
        say(_with_notes(error))
        return BAD_INPUT
    except Fault as fault:
        say(f"error: the agent {fault}")
        return FAILED
    except MemoryError as error:
        say(f"error: out of memory. {error}")
        return FAILED
    except (AgentFaultError, MachineError, RunError) as error:
        say(_with_notes(error))
        return FAILED
    finally:
        compile_listeners.remove(announce)


def _with_notes(error: Exception) -> str:
    return "\n".join([f"error: {error}", *getattr(error, "__notes__", ())])
