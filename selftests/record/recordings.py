# SPDX-License-Identifier: GPL-2.0
"""Make recordings in the guest, and read them on the host."""

import json
import re
import shutil
import subprocess

import guest
import kernel
import tap

ARMSTACK = guest.BUILD / "host/armstack"
PROGRAMS = guest.TESTS_ROOT / "kselftest/record"
MS = 1_000_000
PERF = guest.SOURCE == "perf"
perf_only, module_only = tap.only_if(PERF), tap.only_if(not PERF)
# Else each CPU that comes on line spends a quarter of a second timing its delay loop.
NO_CALIBRATION = "lpj=2000000"

# "step NAME COMMAND..." leaves NAME.out, NAME.err and NAME.status in /out.
PROLOGUE = """
PATH=$PATH:/kselftest/record
cd /out
step() {
    name=$1; shift
    "$@" >$name.out 2>$name.err
    echo $? >$name.status
}
record() {
    name=$1; shift
    step $name armstack record -o $name.data "$@"
}
preload() {
    name=$1; shift
    step $name env LD_PRELOAD=libarmstack.so ARMSTACK_FREQUENCY=4000 ARMSTACK_OUTPUT=$name.data "$@"
}
as_user() {
    name=$1; shift
    step $name su user -c "PATH=$PATH; $*"
}
# Until the recorder, which is $!, has published its file.
await() {
    while [ ! -e $1 ]; do kill -0 $! || [ -e $1 ] || exit 1; sleep 0.05; done
}
"""


def once(boot):
    """Several tests share one boot, and its failure too."""
    outcome = []

    def cached():
        if not outcome:
            try:
                outcome.append(boot())
            except RuntimeError as error:
                outcome.append(error)
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]
    return cached


def run(script, icount=True, timeout=400, source=guest.SOURCE, module=False, **settings):
    """The module is loaded if it is the source, or if asked for."""
    script = f"{PROLOGUE}{script}\ntrue"
    if module or source == "module":
        script = guest.with_module(script, source)
    return guest.run(script, icount=icount, timeout=timeout, **settings)


def for_perf(script):
    """The steps that only tests marked perf_only look at."""
    return script if PERF else ""


def root_with(*programs):
    """The guest boots sooner with only these than with every test's files."""
    root = guest.scratch()
    (root / "kselftest/record").mkdir(parents=True)
    for name in programs:
        shutil.copy(PROGRAMS / name, root / "kselftest/record")
    return root


def need_wakers():
    if PERF and not guest.kernel_has("EVENT_TRACING"):
        raise tap.Skip("wakers need the scheduler's tracepoints")


def status(run, name):
    return int(run.text(f"{name}.status"))


def messages(run, name):
    return run.text(f"{name}.err")


def succeeded(run, name):
    assert status(run, name) == 0, messages(run, name)


def lost(run, name):
    return int(re.search(r"whole stacks, (\d+) lost", messages(run, name))[1])


def report(run, name, *options):
    done = subprocess.run([ARMSTACK, "report", "-i", run.out / f"{name}.data", "--symfs",
                           guest.TESTS_ROOT, "--symfs", guest.ROOT, *options],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def parse_folded(text):
    lines = (line.rsplit(" ", 1) for line in text.splitlines())
    return [(stack.split(";"), int(weight)) for stack, weight in lines]


def stacks(run, name, event="context-switches"):
    return parse_folded(report(run, name, "--format", "folded", "-e", event))


def whole(run, name, event="context-switches"):
    succeeded(run, name)
    return [(stack, time) for stack, time in stacks(run, name, event)
            if "[incomplete]" not in stack]


def weight(stacks, *frames):
    """Of the stacks that have all those frames."""
    return sum(weight for stack, weight in stacks if set(frames) <= set(stack))


def assert_near(value, expected, tolerance=0.05):
    assert abs(value - expected) <= tolerance * expected, f"{value} is not near {expected}"


def assert_slept(value, milliseconds, naps=1):
    """Without high-resolution timers, each nap really lasts up to two ticks longer."""
    overslept = min(max(value - milliseconds * MS, 0), naps * kernel.timer_lateness())
    assert_near(value - overslept, milliseconds * MS)


def findings(run, name, *options):
    return json.loads(report(run, name, "--format", "json", *options))
