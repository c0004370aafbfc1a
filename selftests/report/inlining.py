# SPDX-License-Identifier: GPL-2.0
"""A library with inlined calls on known lines, and a sample through them."""

import functools
import re

from programs import Program, compile_c, tool

# The code of line 8 follows the call on line 7, so a return address alone would give that line.
SOURCE = """#define INLINE static inline __attribute__((always_inline))
volatile int sink;

__attribute__((noipa)) void work(void) { sink++; }
INLINE void inner(void)
{
    work();
    sink = 7;
}
INLINE void step(void) {
    inner();
}
void outer(void)
{
    step();
    work();
    sink = 9;
}
"""
PLAIN = "app;outer;work"
BOTH = "app;outer source.c:15;step source.c:11_[i];inner source.c:7_[i];work source.c:4"


@functools.cache
def inlining(*flags):
    return Program(compile_c(SOURCE, "libi.so", "-g", "-shared", "-fPIC", *flags))


def calls_in(built):
    """The address of each call in outer, and the one that it returns to."""
    listing = tool("objdump", "-d", "--disassemble=outer", built.path)
    return [(int(call, 16), int(after, 16)) for call, after in
            re.findall(r"^ *(\w+):.*\tblx?\t.*\n *(\w+):", listing, re.M)]


def through_inlined_code(built, **options):
    return built.sampled_at([calls_in(built)[0][1] - 1, built.symbols["work"]], **options)
