#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The flight recorder's memory over 100 minutes, and its CPU time beside a plain recorder's."""

from recordings import root_with, run

SCRIPT = """
for mode in "" "--last 5 --when-wait ui:500"; do
    armstack record -o /tmp/cost.data $mode -- freezes busy 2>/dev/null &
    sleep 10; freezes measure $! >>cost
    sleep 10; freezes measure $! >>cost
    kill $!; wait
done
armstack record -o long.data --last 5 --when-wait ui:500 -- freezes stall 6000 400 &
for pause in 60 530 5400; do sleep $pause; freezes measure $! >>memory; done
wait
"""

for source in ("module", "perf"):
    done = run(SCRIPT, source=source, overlay=root_with("freezes"), timeout=3000)
    times = [int(word) for word in done.text("cost").split()[::2]]
    print(f"{source}: in 10 s, the plain recorder ran {times[1] - times[0]} instructions, and the "
          f"flight recorder {times[3] - times[2]}")
    print("  resident KiB after 1, 10 and 100 minutes:",
          *(4 * int(word) for word in done.text("memory").split()[1::2]))
    print("  files:", *sorted(path.name for path in done.out.glob("long.data*")))
