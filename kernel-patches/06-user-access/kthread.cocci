// SPDX-License-Identifier: GPL-2.0
@@
statement user, none;
@@
 	if (
-	    current->mm
+	    current->mm && !(current->flags & PF_KTHREAD)
 	   ) user else none
