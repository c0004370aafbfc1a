# SPDX-License-Identifier: GPL-2.0
"""For the tests named "mutated", which make fuzz-report runs for longer."""

import os

from scenes import BUILD, run

RUNS = int(os.environ.get("FUZZ_RUNS", 150))
SEED = int(os.environ.get("FUZZ_SEED", 1))
EDGES = [0, 1, 7, 8, 0xff, 0x7fff, 0xfff8, 2**31, 2**32 - 1, 2**32, 2**63, 2**64 - 512,
         2**64 - 128, 2**64 - 1]


def mutate(rng, data, regions):
    """Aligned words at the edges of their ranges get further than random bytes do."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 2, 4, 16])):
        size = rng.choice([1, 2, 4, 8])
        at = rng.randrange(*rng.choice(regions)) // size * size
        other = rng.randrange(len(data)) // size * size
        value = rng.choice([rng.choice(EDGES), rng.getrandbits(64), rng.randrange(100),
                            int.from_bytes(data[other:other + size], "little")])
        data[at:at + size] = value.to_bytes(8, "little")[:size]
    return bytes(data[:rng.randrange(len(data))] if rng.random() < 0.05 else data)


def survive(data, *arguments):
    done = run(*arguments, status=None)
    if done.returncode not in (0, 1) or (done.returncode and not done.stderr):
        (BUILD / "report-crash").write_bytes(data)
        raise AssertionError(f"seed {SEED}, kept in {BUILD}/report-crash: {arguments[1:]}\n"
                             + done.stderr[-3000:])
    return done
