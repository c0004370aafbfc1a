// SPDX-License-Identifier: GPL-2.0
@@
expression err, uattr, attr;
@@
 	err = perf_copy_attr(uattr, attr);
+	if (!err)
+		err = perf_copy_user_attr(uattr, attr, &user_attr);
