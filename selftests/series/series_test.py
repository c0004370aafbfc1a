#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""make series, apply and revert, on Debian's source and on small trees of our own."""

import re
import subprocess

import tap
import trees
from trees import CORE, HEADER, edit, make, refused, snapshot

SWITCH_CLASH = ("__reserved_1 : 45;", "__reserved_9 : 7, acme_turbo : 1, __reserved_1 : 37;")


def applied(said):
    return [int(number) for number in re.findall(r"^(\d\d)-\S+ +(?:applied|written)$", said, re.M)]


def round_trip(root, **variables):
    """Apply, apply again, revert. Returns what the first said, and the patched files' text."""
    original = snapshot(root)
    said = make("apply", root, **variables)
    patched = snapshot(root)
    assert patched != original
    assert applied(make("apply", root, **variables)) == []
    assert snapshot(root) == patched
    make("revert", root)
    assert snapshot(root) == original
    return said, {path: content.decode("latin-1") for path, (content, _) in patched.items()}


def series_equals_apply(root, repository, *am_options, **variables):
    out = trees.scratch() / "my patches"
    trees.commit_all(repository)
    original = snapshot(root)
    make("series", root, OUT=out, **variables)
    assert snapshot(root) == original
    make("apply", root, **variables)
    patched = snapshot(root, hidden=False)
    make("revert", root)
    trees.git(root, "am", *am_options, *sorted(out.iterdir()))
    assert {path: file[0] for path, file in snapshot(root).items()} == \
        {path: file[0] for path, file in patched.items()}
    return sorted(out.iterdir())


def checkpatch(patches):
    # Only the user can sign off, and MAINTAINERS already covers these folders.
    done = subprocess.run([trees.DEBIAN / "scripts/checkpatch.pl", "--no-tree", "--no-signoff",
                           "--ignore", "FILE_PATH_CHANGES", *patches],
                          cwd=trees.scratch(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def evaluate(root, expressions, *flags):
    """Compile against the tree's header. `attr` has only context_switch set, if it exists."""
    folder = trees.scratch()
    prints = "".join(f'printf("%llu ", (unsigned long long)({text}));' for text in expressions)
    (folder / "probe.c").write_text(
        "#include <stddef.h>\n#include <stdio.h>\n#include <linux/types.h>\n"
        f'typedef __u32 u32; typedef __u64 u64;\n#include "{root / HEADER}"\n'
        f"int main(void) {{ {prints} }}")
    subprocess.run(["cc", *flags, "probe.c"], cwd=folder, check=True)
    return [int(word) for word in subprocess.check_output([folder / "a.out"]).split()]


def test_old_tree_gets_every_patch_but_the_optional_one():
    said, files = round_trip(trees.old())
    assert applied(said) == [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15, 16, 17]
    assert "WITH=12-live-stack" in said
    assert "key_up(&perf_sched_events);\n\t}" in files[CORE]
    assert "perf_callchain_store(chain, state->ARM_pc)" in files["arch/arm/kernel/perf_callchain.c"]
    assert "cpu_context.r7)\n#else" in files["arch/arm/include/asm/thread_info.h"]
    assert "handle->buffer->" in files["kernel/events/user_copy.c"]
    for reader in ("kernel/events/user_copy.c", "arch/arm/kernel/perf_callchain.c"):
        assert "perf_read_user(" in files[reader], reader
        assert "__copy_from_user_inatomic(" not in files[reader], reader
    assert "pr_warn_once(" in files["arch/arm/kernel/unwind.c"]
    assert "header.size, 1, 0" in files["kernel/events/switch.c"]
    for fix in ("\tperf_install_on_cpu(cpu, event);", "->cpu, perf_enable_if_attached, event",
                "\tperf_hasten_wakeups();\n}", "(perf_wakeup_waits, true);\n}",
                "{\n\teach(one, &all->event_list, event_entry)\n\t\tdrop(one);\n}"):
        assert fix in files[CORE], fix


def test_tree_with_the_features_gets_their_later_fixes():
    said, files = round_trip(trees.middle(), WITH="live-stack")
    assert applied(said) == [1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 13, 14, 17]
    assert "schedule_timeout(1);" in files["kernel/cpu.c"]
    assert "kernel/events/user_regs.c" not in files
    assert "\tselect HAVE_PERF_REGS\n\tselect HAVE_PERF_USER_STACK_DUMP" in \
        files["arch/arm/Kconfig"]
    for fix in ("perf_output_user_bytes(handle, sp, size)", "!current->mm", "SWITCH_OUT_PREEMPT",
                "USHRT_MAX)\n\t\t\treturn -EINVAL", "round_down(task_size", "!dump_size",
                "detach(event, event->rb);\n\t\tring_buffer_put(",
                "{\n\tring_buffer_wake_pollers(rb);\n}"):
        assert fix in files[CORE], fix


def test_debian_gets_only_what_it_lacks():
    root = trees.debian()
    said, files = round_trip(root)
    assert set(applied(said)) <= {1, 4, 6, 17}, said
    assert set(files) == set(snapshot(root)) | {".armstack-applied"}
    assert files[CORE].count("\n") <= (root / CORE).read_bytes().count(b"\n") + 1
    assert "Kept as" not in said
    checkpatch(series_equals_apply(root, root))


def test_series_passes_checkpatch_and_git_am_gives_what_apply_gives():
    for root in trees.old(), trees.middle():
        checkpatch(series_equals_apply(root, root, WITH="12"))


def test_numbers_are_mainlines_and_no_kernel_layout_moves():
    root = trees.old()
    kernel = ["-D__KERNEL__", "-DCONFIG_PERF_EVENTS"]
    layout = ["sizeof(struct perf_event_attr)", "offsetof(struct perf_event, id)"]
    before = evaluate(root, layout, *kernel)
    make("apply", root)
    assert evaluate(root, layout, *kernel) == before
    assert evaluate(root, [
        "sizeof(struct perf_event_attr)", "offsetof(struct perf_event_attr, sample_regs_user)",
        "offsetof(struct perf_event_attr, sample_stack_user)",
        "((__u64 *)&(struct perf_event_attr){ .context_switch = 1 })[5]",
        "((__u64 *)&(struct perf_event_attr){ .exclude_callchain_user = 1 })[5]",
        "PERF_SAMPLE_REGS_USER", "PERF_SAMPLE_STACK_USER", "PERF_RECORD_SWITCH_CPU_WIDE",
    ]) == [96, 80, 88, 1 << 26, 1 << 22, 1 << 12, 1 << 13, 15]
    # The bits between the old flags and the new ones are still refused.
    assert all(f"attr->__reserved_to_{gap}" in (root / CORE).read_text() for gap in (19, 21, 25))


def test_genksyms_sees_every_struct_as_it_was():
    def structs(root):
        text = subprocess.check_output(["cpp", "-P", "-D__KERNEL__", "-DCONFIG_PERF_EVENTS",
                                        "-D__GENKSYMS__", root / HEADER], text=True)
        return set(re.findall(r"^struct \w+ \{.*?^\};", text, re.M | re.S))

    root = trees.old()
    before = structs(root)
    make("apply", root)
    assert len(before) >= 6 and before <= structs(root)


def test_vendor_numbers_out_of_our_way_are_kept_and_named():
    root = trees.old()
    edit(root, HEADER, "__reserved_1 : 45;",
         "acme_one : 1, __reserved_9 : 2, acme_two : 1, __reserved_1 : 41;")
    edit(root, HEADER, "PERF_SAMPLE_MAX = 1U << 11", "PERF_SAMPLE_ACME = 0x800, PERF_SAMPLE_MAX")
    said = make("apply", root)
    assert "acme_one is attribute flag bit 19" in said and "acme_two" in said
    assert "PERF_SAMPLE_ACME is sample bit 11" in said
    assert evaluate(root, [f"((__u64 *)&(struct perf_event_attr){{ .{flag} = 1 }})[5]"
                           for flag in ("acme_two", "context_switch")]) == [1 << 22, 1 << 26]
    assert "exclude_callchain_user" not in (root / CORE).read_text()


def test_vendor_numbers_in_our_way_are_refused_by_name():
    for change, words in [
        (SWITCH_CLASH, ["05-switch-records", "acme_turbo", "bit 26"]),
        (("PERF_SAMPLE_MAX", "PERF_SAMPLE_ACME = (1ULL<<12), PERF_SAMPLE_MAX"),
         ["03-regs-user", "PERF_SAMPLE_ACME"]),
        (("#define PERF_ATTR", "#define PERF_SAMPLE_ACME BIT(13)\n#define PERF_ATTR"),
         ["04-stack-user", "PERF_SAMPLE_ACME"]),
        (("PERF_RECORD_MAX", "PERF_RECORD_A = 13, PERF_RECORD_ACME, PERF_RECORD_MAX"),
         ["05-switch-records", "PERF_RECORD_ACME", "record type 14"]),
        (("\t};\n};", "\t};\n\t__u64 spare;\n\t__u32 acme_mask;\n};"),
         ["03-regs-user", "acme_mask"]),
        (("__reserved_1 : 45;", "context_switch : 1, __reserved_1 : 44;"),
         ["context_switch as attribute flag bit 19"]),
        (("PERF_RECORD_MAX", "PERF_RECORD_ACME = ACME_BASE + 1, PERF_RECORD_MAX"),
         ["cannot tell", "PERF_RECORD_ACME"]),
    ]:
        root = trees.old()
        edit(root, HEADER, *change)
        refused(root, *words)


def test_skip_leaves_a_patch_out():
    root = trees.old()
    edit(root, HEADER, *SWITCH_CLASH)
    assert 5 not in applied(make("apply", root, SKIP="05-switch-records"))
    refused(root, "no patch is called 99", SKIP="99")


def test_missing_hook_stops_it_and_can_be_placed_by_hand():
    root = trees.old()
    edit(root, CORE, "err = perf_copy_attr(user, &attr);", "err = acme_attr(user, &attr);")
    refused(root, "03-regs-user", CORE, "attr-copy.cocci", "nowhere", "By hand",
            "perf_copy_user_attr")
    edit(root, CORE, "acme_attr(user, &attr);",
         "acme_attr(user, &attr) ?: perf_copy_user_attr(user, &attr, &user_attr);")
    make("apply", root)
    assert (root / CORE).read_text().count("perf_copy_user_attr(") == 1


def test_hook_that_matches_twice_stops_it():
    for line, words in [
        ("\tdata->callchain = perf_callchain(regs);\n", ["04-stack-user", "drop-user-chain.cocci"]),
        ("\tring->user_page->data_head = ring->head;\n", ["08-ring-buffer", "data_head"]),
    ]:
        root = trees.old()
        edit(root, CORE, line, line * 2)
        refused(root, CORE, "2 times", "By hand", *words)


def test_function_defined_twice_stops_series_before_it_writes():
    root, out = trees.old(), trees.scratch()
    edit(root, CORE, "#else", "#else\nvoid perf_event_fork(void *task)\n{\n\tother(task);\n}")
    refused(root, "perf_event_fork", "2 times", goal="series", OUT=out)
    assert not list(out.iterdir())


def test_vendor_file_with_one_of_our_names_is_not_overwritten():
    root = trees.old()
    (root / "kernel/events/switch.c").write_text("int acme;\n")
    refused(root, "kernel/events/switch.c exists")


def test_failed_write_changes_nothing():
    root = trees.old()
    (root / "kernel/events/.user_stack.c.armstack").mkdir()
    refused(root, "user_stack.c")


def test_kernel_in_a_subfolder_with_spaces_and_quotes():
    root = trees.old("my phone's/$kernel (3.0)")
    series_equals_apply(root, root.parents[1])


def test_tarball_inside_an_unrelated_repository():
    root, out = trees.old(), trees.scratch()
    trees.git(root.parent, "init")
    make("series", root, OUT=out)
    assert f"+++ b/{CORE}\n" in next(out.glob("0003-*")).read_text()


def test_odd_bytes_line_ends_and_modes_survive():
    root = trees.old()
    edit(root, CORE, "static u32", "/* J\xf6rg \x85\x0c */\nstatic u32")
    (root / CORE).write_bytes((root / CORE).read_bytes().rstrip())
    (root / CORE).chmod(0o555)
    (root / HEADER).write_bytes((root / HEADER).read_bytes().replace(b"\n", b"\r\n"))
    header = round_trip(root)[1][HEADER]
    assert header.count("\n") == header.count("\r\n")
    series_equals_apply(root, root, "--keep-cr")


def test_uncommitted_changes_are_kept_and_pointed_out():
    root = trees.old()
    trees.commit_all(root)
    edit(root, CORE, "announce(task)", "announce_loudly(task)")
    assert f"Commit your changes to {CORE}" in make("series", root, OUT=trees.scratch())
    assert "announce_loudly" in round_trip(root)[1][CORE]


def test_revert_keeps_later_edits_or_refuses():
    root, expected = trees.old(), trees.old()
    make("apply", root)
    make("apply", root, WITH="12")
    for tree in root, expected:
        edit(tree, CORE, "return start(event_id);", "return start(event_id) + 1;")
    for path, text in ((CORE, "atomic_inc(&nr_switch"), ("kernel/events/switch.c", "u32 ids")):
        edit(root, path, text, f"/* mine */ {text}")
        refused(root, path, "edited after", goal="revert")
        edit(root, path, "/* mine */ ", "")
    make("revert", root)
    assert snapshot(root) == snapshot(expected)
    assert "Nothing to revert" in make("revert", root)


def test_series_replaces_its_own_files_only():
    root, out = trees.middle(), trees.scratch()
    (out / "0001-mine.patch").write_text("mine\n")
    make("series", root, OUT=out, WITH="12")
    count = len(applied(make("series", root, OUT=out)))
    assert len(list(out.iterdir())) == count + 1
    assert (out / "0001-mine.patch").read_text() == "mine\n"


def test_wrong_kdir_is_explained():
    root = trees.old()
    refused(root.parent, "not a kernel source tree", f"Did you mean KDIR={root.resolve()}")
    refused(root / "absent", "not a folder")
    refused(root, "OUT=", goal="series")
    assert "KDIR=" in make("apply", "", succeeds=False)
    build = trees.scratch()
    (build / "source").symlink_to(root)
    refused(build, f"Did you mean KDIR={root.resolve()}")
    (root / CORE).unlink()
    refused(root, "older than Linux 3.0")
    (root / "arch/arm/kernel/Makefile").unlink()
    refused(root, "no 32-bit ARM")


tap.main()
