#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""A kernel that cannot have the module is refused by name, at build time and at load time."""

import os
import shutil
import subprocess
from pathlib import Path

import guest
import tap

SOURCE = Path(__file__).resolve().parents[2]
KERNEL = Path(os.environ["KERNEL"])


def make(*arguments):
    return subprocess.run(["make", *arguments], cwd=SOURCE, capture_output=True, text=True)


def kernel_without(option):
    kernel = guest.scratch()
    config = (KERNEL / ".config").read_text()
    (kernel / ".config").write_text(config.replace(f"\n{option}=y\n", "\n"))
    (kernel / "arch/arm/boot").mkdir(parents=True)
    (kernel / "arch/arm/boot/zImage").touch()
    return kernel


def test_make_names_the_missing_option():
    for option in ("CONFIG_MODULES", "CONFIG_KPROBES", "CONFIG_EVENT_TRACING"):
        build = guest.scratch()
        done = make(f"B={build}", f"KDIR={kernel_without(option)}", f"{build}/armstack.ko")
        assert done.returncode and option in done.stderr, done.stderr


def test_the_guest_goes_without_the_module_and_holds_the_reason():
    build = guest.scratch()
    done = make(f"B={build}", f"KDIR={kernel_without('CONFIG_KPROBES')}", "guest-module")
    assert not done.returncode, done.stderr
    assert not (build / "guest/armstack.ko").exists()
    assert "CONFIG_KPROBES" in (build / "guest/armstack.ko.missing").read_text()


def copy_of_source():
    copy = guest.scratch()
    shutil.copy(SOURCE / "Kbuild", copy)
    shutil.copytree(SOURCE / "module", copy / "module")
    return copy


def kbuild(folder, *variables):
    return make("-C", KERNEL, f"M={folder}", "ARCH=arm", "CROSS_COMPILE=arm-linux-gnueabihf-",
                *variables, "modules")


def test_kbuild_names_the_missing_option():
    guest.need_module()
    done = kbuild(copy_of_source(), "CONFIG_KPROBES=")
    assert done.returncode and "needs a kernel with CONFIG_KPROBES" in done.stderr, done.stderr


def refusal(module):
    """What the kernel logs when it refuses the module, which must leave no probe."""
    root = guest.scratch()
    (root / "refused.ko").write_bytes(module)
    result = guest.run("! insmod /refused.ko && dmesg && cp /sys/kernel/debug/kprobes/list /out",
                       icount=True, overlay=root)
    assert result.text("list") == ""
    return result.stdout


def test_loading_names_the_missing_function():
    guest.need_module()
    image = (guest.ROOT / "armstack.ko").read_bytes()
    said = refusal(image.replace(b"handle_mm_fault\0", b"handle_no_fault\0"))
    assert "armstack: this kernel lacks handle_no_fault" in said, said


def test_kernel_that_resets_on_nested_traps_is_refused():
    """The sign of such a kernel becomes a function that every kernel has."""
    guest.need_module()
    image, sign = (guest.ROOT / "armstack.ko").read_bytes(), b"aee_stop_nested_panic\0"
    said = refusal(image.replace(sign, b"do_DataAbort".ljust(len(sign), b"\0")))
    assert "armstack: a probe inside a fault would reset this device" in said, said


def test_read_only_text_is_refused_where_kprobes_cannot_write_to_it():
    guest.need_module()
    if not any(map(guest.kernel_has, ("DEBUG_RODATA", "STRICT_MEMORY_RWX", "STRICT_KERNEL_RWX"))):
        raise tap.Skip("this kernel's text is writable")
    copy = copy_of_source()
    done = kbuild(copy, "KCFLAGS=-DKPROBES_UNPROTECT_TEXT=0", "armstack-patchers=")
    assert not done.returncode, done.stderr
    said = refusal((copy / "armstack.ko").read_bytes())
    assert "is read-only, and this kernel's kprobes would crash" in said, said


def test_dkms_has_the_project_s_version():
    version = make("-s", "--eval=version: ; @echo $(VERSION)", "version").stdout.strip()
    assert f'PACKAGE_VERSION="{version}"' in (SOURCE / "dkms.conf").read_text(), version


tap.main()
