# SPDX-License-Identifier: GPL-2.0
"""TAP for tests written in Python: end the file with tap.main(), which runs each test_*()."""

import sys
import traceback
from typing import NoReturn


class Skip(Exception):
    """Raised, with the reason, by a test that cannot run."""


def main() -> NoReturn:
    """Words on the command line choose the tests whose names contain one."""
    tests = [(name, test) for name, test in vars(sys.modules["__main__"]).items()
             if name.startswith("test_") and any(word in name for word in sys.argv[1:] or [""])]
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
