/* SPDX-License-Identifier: GPL-2.0 */
/* What the host must know of a device before it can send the helper. */
#ifndef REMOTE_SURVEY_H
#define REMOTE_SURVEY_H

#include "remote/link.h"

struct survey {
	char *helper; /* on the host: the one for the device's CPU */
	const char *folders[4]; /* on the device, the best first; then NULL */
};

/* Opens the link. Exits, with the cure, if the device cannot be reached or has no helper. */
struct survey survey_device(const struct remote_options *options);

#endif
