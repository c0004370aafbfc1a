# SPDX-License-Identifier: GPL-2.0
"""Runs armstack-module, and makes the files of imaginary devices for it."""

import subprocess
from pathlib import Path

import guest

TOP = Path(__file__).resolve().parents[2]
COMMAND = TOP / "scripts/armstack-module"


def run(*arguments, status=0, text="", command=COMMAND):
    """All that it printed, with its lines unwrapped."""
    done = subprocess.run([command, *arguments], input=text, capture_output=True, text=True)
    said = done.stdout + done.stderr
    assert done.returncode == status and "Traceback" not in said, f"{done.returncode}\n{said}"
    return " ".join(said.split())


def has(said, *phrases):
    assert not [phrase for phrase in phrases if phrase not in said], f"{phrases}\n{said}"


def file(name, content):
    path = guest.scratch() / name
    path.write_bytes(content)
    return path


def module(vermagic, checksums=None, struct_size=320, init_at=188, compiler="GCC: (GNU) 4.4.3"):
    """A file with the sections in which a module describes its kernel."""
    lines = [f'.ident "{compiler}"', '.section .modinfo, "a"', f'.asciz "vermagic={vermagic} "',
             '.section .gnu.linkonce.this_module, "aw"', f".space {init_at}", ".long init_module",
             f".org {struct_size}"]
    if checksums is not None:
        lines.append('.section __versions, "a"')
        for name, crc in checksums.items():
            lines += [f".long {crc}", f'.ascii "{name}"', f".space {60 - len(name)}"]
    path = guest.scratch() / "wlan.ko"
    subprocess.run(["arm-linux-gnueabihf-as", "-o", path], input="\n".join(lines) + "\n", text=True,
                   check=True)
    return path
