/* A name for what a descriptor has open, which holds whatever has become of the file's own name. */
#ifndef WEIR_COMMON_DESCRIPTOR_H
#define WEIR_COMMON_DESCRIPTOR_H

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>

struct descriptor_link {
    char path[32];
};

static inline struct descriptor_link descriptor_link(int fd)
{
    struct descriptor_link link;

    snprintf(link.path, sizeof(link.path), "/proc/self/fd/%d", fd);
    return link;
}

/* Tells Weir's descriptors from the program's. Without O_ASYNC the signal has no other meaning. */
static inline int descriptor_mark(int fd)
{
    if (fd >= 0)
        fcntl(fd, F_SETSIG, SIGWINCH);
    return fd;
}

/* One that was opened with O_PATH counts too: it can take no mark, and reach no byte. */
static inline bool descriptor_is_marked(int fd)
{
    int signal = fcntl(fd, F_GETSIG);

    return signal == SIGWINCH || signal < 0;
}

#endif
