// SPDX-License-Identifier: GPL-2.0
@@
expression event;
statement fail;
@@
 	event = perf_event_alloc(...);
 	if (IS_ERR(event)) fail
+	event->user_attr = user_attr;
