/* Scratch folders for the tests of weir mem. */
#ifndef WEIR_TESTS_MEM_FOLDERS_H
#define WEIR_TESTS_MEM_FOLDERS_H

#include <ftw.h>
#include <stdio.h>

static inline int remove_entry(const char *path, const struct stat *status, int kind,
                               struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static inline void remove_tree(const char *folder)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#endif
