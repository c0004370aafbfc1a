// SPDX-License-Identifier: GPL-2.0
/*
 * late [OUTPUT [close]]: loads the library with dlopen() while a thread runs, as a device's own C
 * library does that. With no OUTPUT it only does the work, for comparison.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "work.h"

static volatile int is_running, may_work;

static FRAME void *work(void *unused)
{
	is_running = 1;
	while (!may_work)
		usleep(1000);
	for (int i = 0; i < 600; i++)
		spin();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, work, NULL), "thread");
	while (!is_running)
		usleep(1000);
	if (argc > 1) {
		struct armstack_options options = { sizeof(options), .output = argv[1],
						    .frequency = 10000 };
		void *library = dlopen("/inputs/libarmstack.so", RTLD_LAZY);
		typeof(armstack_start) *start = library ? dlsym(library, "armstack_start") : NULL;

		require(start && !start(&options), "start");
		if (argc > 2)
			dlclose(library);
	}
	may_work = 1;
	pthread_join(thread, NULL);
	puts("done");
	exit(0);
}
