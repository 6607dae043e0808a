/* A preloaded library that shows weir doctor another machine:
 *
 *     MOCK_MOUNTS        a file in place of the mount table
 *     MOCK_LUSTRE        if set, every file lies on Lustre
 *     MOCK_URING_ERRNO   how io_uring_setup fails
 */
#include <dlfcn.h>
#include <errno.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "access/lustre_samples.h"

enum {
    IO_URING_SETUP = 425
};

FILE *setmntent(const char *path, const char *mode)
{
    const char *table = getenv("MOCK_MOUNTS");

    return fopen(table ? table : path, mode);
}

int fstatfs(int fd, struct statfs *facts)
{
    __typeof__(&fstatfs) next = dlsym(RTLD_NEXT, "fstatfs64");
    int result = next(fd, facts);

    if (result == 0 && getenv("MOCK_LUSTRE"))
        facts->f_type = 0x0bd00bd0;
    return result;
}

ssize_t fgetxattr(int fd, const char *name, void *value, size_t size)
{
    (void)fd, (void)name, (void)size;
    memcpy(value, PLAIN_SAMPLE, sizeof(PLAIN_SAMPLE));
    return sizeof(PLAIN_SAMPLE);
}

long syscall(long number, ...)
{
    __typeof__(&syscall) next = dlsym(RTLD_NEXT, "syscall");
    const char *refusal = getenv("MOCK_URING_ERRNO");
    long words[6];
    va_list arguments;

    if (number == IO_URING_SETUP && refusal) {
        errno = (int)strtol(refusal, NULL, 10);
        return -1;
    }
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
