// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <libelf.h>
#include <libgen.h>
#include <unistd.h>

#include "lib/heap/names.h"
#include "remote/survey.h"

#define END_MARK "armstack-surveyed"
#define FOLDER_MARK "armstack-folder-"

static const char *const usual_folders[] = { "/data/local/tmp", "/tmp", "/var/tmp" };

/* From this program's folder: as installed, and then in the build. */
static const char *const helpers[] = { "../lib/armstack/armhf", "../arm", "../lib/armstack/armel",
				       "../armel" };

/* Its ELF flags, or 0 if there is no such file. */
static uint32_t flags_of(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	const Elf32_Ehdr *header = elf32_getehdr(elf);
	uint32_t flags = header && header->e_machine == EM_ARM ? header->e_flags : 0;

	elf_end(elf);
	close(fd);
	return flags;
}

/* Some ARMv6 CPUs give their architecture as 7, so the floating-point unit decides. */
static char *choose_helper(const char *cpuinfo)
{
	bool runs_armhf = strstr(cpuinfo, " vfpv3") || strstr(cpuinfo, " asimd");
	const char *folder = dirname(lrealpath("/proc/self/exe"));

	if (!strstr(cpuinfo, "CPU architecture"))
		errx(1,
		     "the device's /proc/cpuinfo shows no ARM CPU, and armstack records only on ARM");
	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++) {
		char *path = concat(folder, "/", helpers[i], "/armstack", NULL);
		uint32_t flags = flags_of(path);

		if (flags && (runs_armhf || !(flags & EF_ARM_ABI_FLOAT_HARD)))
			return path;
		free(path);
	}
	errx(1,
	     "no helper for this device's CPU is beside %s: run 'make helpers', or 'make install'",
	     folder);
}

/* It uses only cat and what every shell has built in. */
struct survey survey_device(const struct remote_options *options)
{
	const char *const *folders = options->folder ? &options->folder : usual_folders;
	size_t nr_folders = options->folder ? 1 : ARRAY_SIZE(usual_folders), found = 0;
	const char *command = "cat /proc/cpuinfo";
	struct survey survey = {};
	char *answer;

	for (size_t i = 0; i < nr_folders; i++)
		command = concat(command, "; (cd '", folders[i],
				 format_text("') 2>/dev/null && echo " FOLDER_MARK "%zu", i), NULL);
	link_open(options);
	answer = link_run(concat(command, "; echo " END_MARK, NULL));
	if (!strstr(answer, END_MARK))
		errx(1, "cannot reach the device: %s. Check that '%s%s true' works",
		     name_of(answer), options->by_adb ? "adb shell" : "ssh ", options->host ?: "");
	survey.helper = choose_helper(answer);
	for (size_t i = 0; i < nr_folders; i++)
		if (strstr(answer, name_printf(FOLDER_MARK "%zu", i)))
			survey.folders[found++] = folders[i];
	if (!found)
		errx(1, "the device has no folder %s: name one with --device-dir",
		     options->folder ?: "/data/local/tmp or /tmp");
	free(answer);
	return survey;
}
