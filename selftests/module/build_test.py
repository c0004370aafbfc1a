#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""A kernel that cannot have the module is refused by name. One unfit for kprobes gets none."""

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
    for option in ("CONFIG_MODULES", "CONFIG_KALLSYMS"):
        build = guest.scratch()
        done = make(f"B={build}", f"KDIR={kernel_without(option)}", f"{build}/armstack.ko")
        assert done.returncode and option in done.stderr, done.stderr


def test_the_guest_goes_without_the_module_and_holds_the_reason():
    build = guest.scratch()
    done = make(f"B={build}", f"KDIR={kernel_without('CONFIG_KALLSYMS')}", "guest-module")
    assert not done.returncode, done.stderr
    assert not (build / "guest/armstack.ko").exists()
    assert "CONFIG_KALLSYMS" in (build / "guest/armstack.ko.missing").read_text()


def copy_of_source():
    copy = guest.scratch()
    shutil.copy(SOURCE / "Kbuild", copy)
    shutil.copytree(SOURCE / "module", copy / "module")
    shutil.copytree(SOURCE / "userland/lib/unwind/plain", copy / "userland/lib/unwind/plain")
    return copy


def kbuild(folder, *variables):
    return make("-C", KERNEL, f"M={folder}", "ARCH=arm", "CROSS_COMPILE=arm-linux-gnueabihf-",
                *variables, "modules")


def test_kbuild_names_the_missing_option():
    guest.need_module()
    done = kbuild(copy_of_source(), "CONFIG_KALLSYMS=")
    assert done.returncode and "needs a kernel with CONFIG_KALLSYMS" in done.stderr, done.stderr


def boot_with(module, script):
    root = guest.scratch()
    (root / "altered.ko").write_bytes(module)
    return guest.run(f"set -e\n{script}", icount=True, overlay=root)


def altered(name, replacement):
    """The module, looking for another function of the kernel."""
    guest.need_module()
    image, name = (guest.ROOT / "armstack.ko").read_bytes(), name + b"\0"
    assert name in image
    return image.replace(name, replacement.ljust(len(name), b"\0"))


def test_loading_names_the_missing_function():
    said = boot_with(altered(b"__module_text_address", b"no_such_function"),
                     "! insmod /altered.ko && [ ! -e /dev/armstack ] && dmesg").stdout
    assert "armstack: this kernel lacks no_such_function" in said, said


def need_kprobes():
    guest.need_module()
    if not guest.kernel_has("KPROBES"):
        raise tap.Skip("this kernel has no kprobes")


def log_without_probes(module):
    """The module must leave no probe, and still give copies and faults."""
    result = boot_with(module, """
        insmod /altered.ko
        armstack record --source module -e cow,faults -o /tmp/perf.data -- \\
            sh -c '(:); cat /sys/kernel/debug/kprobes/list >/out/list'
        for event in cow faults; do
            armstack report -i /tmp/perf.data -e $event --format folded -o /out/$event
        done
        dmesg
        """)
    assert result.text("list") == ""
    assert "do_DataAbort" in result.text("cow") and "do_DataAbort" in result.text("faults")
    return result.stdout


def test_kernel_that_lacks_a_function_to_probe_gets_plain_hooks():
    need_kprobes()
    said = log_without_probes(altered(b"handle_mm_fault", b"handle_no_fault"))
    assert "armstack: no kprobes: this kernel lacks handle_no_fault" in said, said


def test_kernel_that_resets_on_nested_traps_gets_plain_hooks():
    """The sign of such a kernel becomes a function that every kernel has."""
    need_kprobes()
    said = log_without_probes(altered(b"aee_stop_nested_panic", b"do_DataAbort"))
    assert "armstack: no kprobes: a probe inside a fault would reset this device" in said, said


def test_read_only_text_that_kprobes_cannot_write_to_gets_plain_hooks():
    need_kprobes()
    if not any(map(guest.kernel_has, ("DEBUG_RODATA", "STRICT_MEMORY_RWX", "STRICT_KERNEL_RWX"))):
        raise tap.Skip("this kernel's text is writable")
    copy = copy_of_source()
    done = kbuild(copy, "KCFLAGS=-DKPROBES_UNPROTECT_TEXT=0", "armstack-patchers=")
    assert not done.returncode, done.stderr
    said = log_without_probes((copy / "armstack.ko").read_bytes())
    assert "is read-only, and this kernel's kprobes would crash" in said, said


def test_dkms_has_the_project_s_version():
    version = make("-s", "--eval=version: ; @echo $(VERSION)", "version").stdout.strip()
    assert f'PACKAGE_VERSION="{version}"' in (SOURCE / "dkms.conf").read_text(), version


tap.main()
