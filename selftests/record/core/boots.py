# SPDX-License-Identifier: GPL-2.0
"""The boots that all parts of core_test.py share. Each ends with rmmod, and fails if that does."""

import guest
from recordings import once, root_with, run


class Boot:
    def __init__(self, icount):
        self.icount = icount
        self.script = ""
        self.programs = set()
        self.result = once(self.run)

    def add(self, script, *programs):
        """Returns the function that boots, once, and gives the result."""
        self.script += script
        self.programs.update(programs)
        return self.result

    def run(self):
        # perf gets faults and copies from the module's tracepoints.
        module = (guest.ROOT / "armstack.ko").exists()
        return run(self.script, self.icount, module=module, overlay=root_with(*self.programs))


counted = Boot(icount=True)
all_cpus = Boot(icount=False)
