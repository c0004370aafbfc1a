# SPDX-License-Identifier: GPL-2.0
"""Sets armstack.ko beside modules that the device's kernel is known to take."""

import re

from . import Finding, some, vermagic
from .kofile import Module

LAYOUT_CAUSE = ("A kernel structure is laid out differently, because an option or the source "
                "differs from the device's.")
LAYOUT_CURE = ("Use the running kernel's /proc/config.gz, and the source of exactly this firmware. "
               "Do not force the load or edit the module: it would corrupt the kernel's memory.")
NO_CHECKSUMS = Finding(
    "The module has no symbol checksums, and the device's kernel checks them.",
    "It was built without Module.symvers, which make modules_prepare does not write.",
    "Build the kernel itself first. armstack-module build does that.")
SIGNING_CURE = ("Sign armstack.ko with the vendor's key (scripts/sign-file), or flash a kernel "
                "that does not demand signatures.")


def _compiler_version(module: Module) -> list[str]:
    """Such as ["GCC", "4.4"], or nothing if the module was stripped of it."""
    found = re.search(r"(GCC|clang)(?:: \(.*?\)| version) (\d+\.\d+)", module.compiler)
    return list(found.groups()) if found else []


def _struct_difference(ours: Module, device: list[Module]) -> str:
    if ours.struct_size != device[0].struct_size:
        return f"{ours.struct_size} bytes here and {device[0].struct_size}"
    # The size is rounded up to a cache line, which hides a few fields more or less.
    theirs = {name: offset for module in device for name, offset in module.struct_offsets.items()}
    for name, offset in ours.struct_offsets.items():
        if theirs.get(name, offset) != offset:
            return f"its pointer to {name} at byte {offset} here and {theirs[name]}"
    return ""


def without_checksums(ours: Module, device: list[Module]) -> list[Finding]:
    theirs = device[0]
    findings = vermagic.differences(ours.vermagic, theirs.vermagic)
    if layout := _struct_difference(ours, device):
        findings.append(Finding(
            f"struct module has {layout} on the device.",
            "The source differs, or an option that adds to it does, such as CONFIG_TRACEPOINTS, "
            "CONFIG_KALLSYMS, CONFIG_UNUSED_SYMBOLS or CONFIG_MODULE_SIG.", LAYOUT_CURE))
    our_compiler, their_compiler = _compiler_version(ours), _compiler_version(theirs)
    if our_compiler and their_compiler and our_compiler != their_compiler:
        findings.append(Finding(
            f"The compiler is {' '.join(our_compiler)} here and {' '.join(their_compiler)} on the "
            "device.", "The kernel does not check this, but old sources are often miscompiled by "
            "later compilers.", "Name the vendor's compiler with --cross-compile.", problem=False))
    if theirs.signed and not ours.signed:
        findings.append(Finding(
            "The device's modules are signed, and armstack.ko is not.",
            "That matters only with CONFIG_MODULE_SIG_FORCE, module.sig_enforce=1 or lockdown.",
            SIGNING_CURE, problem=False))
    return findings


def checksums(ours: Module, device: list[Module],
              exported: dict[str, int]) -> tuple[str, list[Finding]]:
    """A summary and the differences. `exported` is the Module.symvers of our build, if at hand."""
    theirs = {name: crc for module in device for name, crc in module.checksums.items()}
    if "modversions" not in device[0].vermagic.split():
        return "none, as the device's kernel lacks CONFIG_MODVERSIONS", [Finding(
            "The device's kernel cannot check the layout of its structures for a module.",
            "Without CONFIG_MODVERSIONS, it loads a module of a wrong source or configuration, "
            "and can then crash.", "Make sure that both are those of the running firmware.",
            problem=False)]
    if not ours.checksums:
        return "none in armstack.ko", [NO_CHECKSUMS] if "modversions" in ours.vermagic else []

    shared = [name for name in ours.checksums if name in theirs]
    wrong = sorted(name for name in shared if ours.checksums[name] != theirs[name])
    others = [name for name in exported if name in theirs and name not in ours.checksums]
    others_wrong = sorted(name for name in others if exported[name] != theirs[name])
    summary = (f"of armstack.ko's {len(ours.checksums)}, {len(shared) - len(wrong)} match, "
               f"{len(wrong)} differ, and {len(ours.checksums) - len(shared)} are in none of the "
               "device's modules, so insmod will check them")
    findings = []
    if wrong:
        findings.append(Finding(f"The checksums of these symbols differ: {some(wrong)}.",
                                LAYOUT_CAUSE, LAYOUT_CURE))
    elif others_wrong:
        findings.append(Finding(
            f"Of {len(others)} symbols that only the device's modules use, these have other "
            f"checksums in our build: {some(others_wrong)}.",
            "The source or an option differs in a part that armstack.ko does not call.",
            "None is needed if insmod takes the module.", problem=False))
    return summary, findings
