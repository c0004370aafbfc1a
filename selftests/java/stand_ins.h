/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STAND_INS_H
#define STAND_INS_H

#include <stdarg.h>
#include <stddef.h>

/* The C library is the device's, so its headers are not at hand. */
int close(int fd);
int ftruncate(int fd, long size);
int getpid(void);
int ioctl(int fd, int request, ...);
int mkdir(const char *path, int mode);
int open(const char *path, int flags, ...);
int snprintf(char *text, size_t size, const char *format, ...);
int unlink(const char *path);
int vsnprintf(char *text, size_t size, const char *format, va_list arguments);
long write(int fd, const void *bytes, size_t size);

int ashmem_create_region(const char *name, size_t size);
int __android_log_print(int priority, const char *tag, const char *format, ...);

#endif
