#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""What every source must give on every kernel, in two short boots. It is make test-source."""

import tap
from core import faults, mappings, tasks, waits, wakers

tap.main(waits, wakers, faults, tasks, mappings)
