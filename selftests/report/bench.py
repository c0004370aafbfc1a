#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""make bench-report: the time and the memory that each format takes, at two sizes."""

import subprocess

from large import forks, samples
from scenes import BUILD, FORMATS

print(f"{'recording':17} {'format':8} {'CPU s':>6} {'peak MB':>8} {'output MB':>10}")
for make, count in ((samples, 100000), (samples, 1000000), (forks, 10000)):
    path = make(count)
    output = path.with_name("output")
    for name in FORMATS:
        done = subprocess.run(["time", "-f", "%U %S %M", BUILD / "host/armstack", "report", "-i",
                               path, "--format", name, "-o", output],
                              check=True, stderr=subprocess.PIPE)
        user, system, peak = map(float, done.stderr.split()[-3:])
        print(f"{count:9} {make.__name__:7} {name:8} {user + system:6.2f} {peak * 1024 / 1e6:8.1f} "
              f"{output.stat().st_size / 1e6:10.1f}", flush=True)
