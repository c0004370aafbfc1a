// SPDX-License-Identifier: GPL-2.0
/* What the static helper links in place of glibc's translation of messages: see userland/build.mk. */
#include "lib/basics.h"

const char *__wrap___dcgettext(const char *domain, const char *message, int category);
const char *__wrap_dcgettext(const char *domain, const char *message, int category)
	__attribute__((alias("__wrap___dcgettext")));

const char *__wrap___dcgettext(const char *domain __always_unused, const char *message,
			       int category __always_unused)
{
	return message;
}
