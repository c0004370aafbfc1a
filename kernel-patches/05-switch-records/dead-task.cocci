// SPDX-License-Identifier: GPL-2.0
@@
identifier number;
expression task, namespace;
@@
+	if (!pid_alive(task))
+		return -1;
 	return number(task, namespace);
