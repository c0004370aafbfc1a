// SPDX-License-Identifier: GPL-2.0
/* Stands for armstack.ko of another release: it makes /dev/armstack, and speaks another version. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "abi.h"

static unsigned int version;
module_param(version, uint, 0);

static long stranger_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct armstack_hello __user *hello = (void __user *)argument;

	if (command != ARMSTACK_HELLO)
		return -ENOTTY;
	return put_user(version, &hello->module_version) ?: -EPROTO;
}

static const struct file_operations stranger_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = stranger_ioctl,
};

static struct miscdevice stranger_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "armstack",
	.fops = &stranger_fops,
};

static int __init stranger_init(void)
{
	return misc_register(&stranger_device);
}
module_init(stranger_init);

static void __exit stranger_exit(void)
{
	misc_deregister(&stranger_device);
}
module_exit(stranger_exit);

MODULE_LICENSE("GPL");
