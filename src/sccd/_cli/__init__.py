"""The command line. It loads the scientific libraries only after parsing, so that help is instant."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

from sccd._cli.parser import FAILED, INTERRUPTED, build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(arguments))
    command, debug = options.pop("command"), options.pop("traceback", False)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", str(message))
            _run(command, options)
    except KeyboardInterrupt:
        _say("error", "interrupted")
        return INTERRUPTED
    except Exception as error:
        if debug:
            raise
        # The text of a KeyError is the repr of its message.
        message = error.args[0] if isinstance(error, KeyError) and error.args else error
        _say("error", str(message) or type(error).__name__)
        return FAILED
    return 0


def _run(command: str, options: dict[str, Any]) -> None:
    if command == "demo":
        from sccd._cli.demo import demo

        demo(**options)
    else:
        from sccd._cli.commands import run

        run(command, **options)


def _say(kind: str, message: str) -> None:
    print(f"sccd: {kind}:", *message.split(), file=sys.stderr)
