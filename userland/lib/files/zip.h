/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The members of a zip file, such as an APK, that are stored uncompressed and so can be mapped. */
#ifndef FILES_ZIP_H
#define FILES_ZIP_H

#include "lib/basics.h"

/* Between the path of an archive and that of its member, as Android's linker writes it. */
#define ZIP_SEPARATOR "!/"

struct zip_member {
	const char *name; /* not terminated */
	size_t name_length;
	size_t offset, size; /* of its bytes in the archive */
};

/* The archive may be damaged, or no archive at all. */
bool zip_member_at(const void *bytes, size_t size, uint64_t offset, struct zip_member *member);
bool zip_member_named(const void *bytes, size_t size, const char *name, struct zip_member *member);

#endif
