# SPDX-License-Identifier: GPL-2.0
"""Why insmod failed, from its own message and the kernel's log."""

import re

from . import Finding, compare, some, vermagic

NO_MODULES = Finding("The kernel cannot load modules.", "It was built without CONFIG_MODULES.",
                     "Use armstack record --source perf, or flash a kernel with "
                     "configs/module.config.")
UNSIGNED = Finding("The kernel takes only modules that its vendor has signed.",
                   "It has CONFIG_MODULE_SIG_FORCE, module.sig_enforce=1 or lockdown.",
                   compare.SIGNING_CURE)
POSITION_INDEPENDENT = Finding(
    "The module was compiled as position-independent code.",
    "The compiler does that by default, and the source is too old to turn it off.",
    "Use the vendor's compiler, or add KCFLAGS=-fno-pie to armstack-module build.")
NEEDS_LOG = "Give the output of dmesg too, which says more."

# Lines of the kernel's log that need no more than to be recognised.
LOGGED = {
    r"armstack: no symbol version for": compare.NO_CHECKSUMS,
    r"armstack: (unknown relocation: (3|2[4-6]|96)\b|Unknown symbol _GLOBAL_OFFSET_TABLE_)":
        POSITION_INDEPENDENT,
    r"armstack: (unknown relocation: (?!(3|2[4-6]|96)\b)|please compile with -fno-common)": Finding(
        "The module has a kind of relocation or symbol that this kernel cannot load.",
        "The compiler is later than the kernel.",
        "Name the vendor's compiler with --cross-compile."),
    r"armstack: .*relocation.* out of range": Finding(
        "The module is too far from the kernel's code to call it.",
        "The kernel is large, or other modules fill the space next to it.",
        "Unload another module, or load this one earlier."),
    r"Loading of .*module.* is rejected|unsigned module loading is restricted": UNSIGNED,
    r"avc: +denied +\{ (module_load|sys_module) \}(?!.*permissive=1)": Finding(
        "SELinux refused the load.", "Its policy does not let this shell load this file.",
        "Load the module from adb root on a userdebug build, whose policy allows it."),
}

# The same error, as kmod, busybox and Android's toolbox and toybox word it.
ERRORS = {
    r"Function not implemented|kernel does not support requested operation": NO_MODULES,
    r"Required key not available|Key was rejected by service": UNSIGNED,
    r"Operation not permitted": Finding(
        "The kernel does not let this process load modules.",
        "It is not root, or /proc/sys/kernel/modules_disabled is 1.",
        "Run insmod as root. If modules are disabled, that lasts until the next boot: load "
        "armstack.ko before the boot script that disables them."),
    r"Permission denied": Finding(
        "insmod may not read or load the file.", "Its mode or an SELinux policy forbids that.",
        f"Run insmod as root. {NEEDS_LOG}"),
    r"File exists": Finding("A module named armstack is loaded already.",
                            "It was loaded earlier.", "Run rmmod armstack first."),
    r"Exec format error|[Ii]nvalid module format": Finding(
        "The kernel does not recognise the module as its own.",
        "The vermagic or the checksum of module_layout differs, or the file is damaged.",
        f"Copy it with adb push or scp, and run armstack-module compare. {NEEDS_LOG}"),
    r"[Uu]nknown symbol in module|No such file or directory": Finding(
        "The kernel lacks a symbol that the module uses, or insmod did not find the file.",
        "The same error number stands for both.", f"Check the file's path. {NEEDS_LOG}"),
    r"Invalid (argument|parameters)": Finding(
        "The kernel rejected a symbol's checksum, or one of the module's parameters.",
        "The same error number stands for both.", NEEDS_LOG),
    r"Cannot allocate memory|Out of memory": Finding(
        "The kernel had no memory for the module.",
        "Memory is short, or other modules fill the space for modules.",
        "Unload another module, or load this one soon after booting."),
}


def _symbols(pattern: str, text: str) -> list[str]:
    return sorted(set(re.findall(rf"armstack: {pattern} (\w+)", text)))


def _logged(text: str) -> list[Finding]:
    findings = [finding for pattern, finding in LOGGED.items() if re.search(pattern, text)]
    for ours, theirs in re.findall(r"armstack: version magic '(\S.*)' should be '(\S.*)'", text):
        findings += vermagic.differences(ours, theirs)

    wrong = _symbols("disagrees about version of symbol", text)
    if wrong:
        findings.append(Finding(f"The checksums of these symbols differ: {some(wrong)}.",
                                compare.LAYOUT_CAUSE, compare.LAYOUT_CURE))
    # The kernel also calls a symbol unknown once it has rejected its checksum.
    explained = {*wrong, *_symbols("no symbol version for", text), "_GLOBAL_OFFSET_TABLE_"}
    if unknown := [name for name in _symbols("Unknown symbol", text) if name not in explained]:
        findings.append(Finding(
            f"The kernel does not export these symbols: {some(unknown)}.",
            "The configuration has an option that the device's kernel lacks, or the compiler "
            "calls a helper that the vendor's does not.",
            "Use the running kernel's /proc/config.gz, and the vendor's compiler."))
    return list(dict.fromkeys(findings))


def _own_reason(text: str) -> list[Finding]:
    """The module logs other things too, with which it still loads."""
    said = re.findall(r"armstack: ((?:this kernel lacks|max_faults must) .*)", text)
    return [Finding(f"The module itself declined to start: {said[-1]}",
                    "The kernel took the module, so its build is right.",
                    "docs/module.md lists the module's needs and parameters.")] if said else []


def explain(text: str) -> list[Finding]:
    """The log is exact where it speaks, while one error number has many causes."""
    text = text.replace("\r", "")
    errors = "\n".join(re.findall(r"(?:insmod|modprobe): .*", text))
    by_error = [finding for pattern, finding in ERRORS.items() if re.search(pattern, errors)]
    return _logged(text) or _own_reason(text) or by_error
