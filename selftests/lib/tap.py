# SPDX-License-Identifier: GPL-2.0
"""TAP for tests written in Python: end the file with tap.main(), which runs each test_*()."""

import sys
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import NoReturn

Test = Callable[[], None]


class Skip(Exception):
    """Raised, with the reason, by a test that cannot run."""


def only_if(applies: bool) -> Callable[[Test], Test | None]:
    """Leaves a test out of a run that is not about it. What a machine lacks is a Skip instead."""
    return lambda test: test if applies else None


def main(*parts: ModuleType) -> NoReturn:
    """Runs the parts' tests too. Words on the command line choose those whose names contain one."""
    tests = [(name, test) for part in (*parts, sys.modules["__main__"])
             for name, test in vars(part).items() if name.startswith("test_") and test
             and any(word in name for word in sys.argv[1:] or [""])]
    failed = False
    print(f"TAP version 13\n1..{len(tests)}", flush=True)
    for number, (name, test) in enumerate(tests, 1):
        title = f"{number} {name.removeprefix('test_').replace('_', ' ')}"
        try:
            test()
            print(f"ok {title}", flush=True)
        except Skip as reason:
            print(f"ok {title} # SKIP {reason}", flush=True)
        except Exception:
            failed = True
            for line in traceback.format_exc().splitlines():
                print(f"# {line}")
            print(f"not ok {title}", flush=True)
    sys.exit(failed)
