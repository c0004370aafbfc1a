/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file that a recording goes to. One that is already there is set aside only once the new
 * recording is under way, and replaces FILE.old only once that has ended well.
 */
#ifndef RECORD_OUTPUT_H
#define RECORD_OUTPUT_H

#include <stdbool.h>

struct output {
	const char *name; /* as the user gave it */
	int fd;
	bool stream;
	char *path;
	char *earlier; /* where the earlier file is kept, or NULL */
};

/* Exits if it cannot be written. Until output_publish(), an exit leaves no trace of it. */
void output_open(struct output *output, const char *name);
void output_publish(struct output *output);

/* Returns the errno given, or else the one from closing. */
int output_close(struct output *output, int error);

#endif
