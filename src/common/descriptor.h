/* A name for what a descriptor has open, which holds whatever has become of the file's own name. */
#ifndef WEIR_COMMON_DESCRIPTOR_H
#define WEIR_COMMON_DESCRIPTOR_H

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

#endif
