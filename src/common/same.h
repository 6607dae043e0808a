/* Whether two names or descriptors lead to one file. */
#ifndef WEIR_COMMON_SAME_H
#define WEIR_COMMON_SAME_H

#include <stdbool.h>
#include <sys/stat.h>

static inline bool weir_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Links are followed. False if either cannot be examined. */
static inline bool weir_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && weir_same_inode(&first, &second);
}

#endif
