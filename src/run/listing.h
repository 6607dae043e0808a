/* The shared libraries that a program would load, as its own loader lists them. The loader
 * applies run paths, LD_LIBRARY_PATH and its cache exactly, and runs none of the program. */
#ifndef WEIR_RUN_LISTING_H
#define WEIR_RUN_LISTING_H

#include <stdbool.h>
#include <stddef.h>

#include <weir/error.h>

struct library {
    const char *name; /* as it was asked for, usually a soname */
    const char *path;
};

struct listing {
    struct library *libraries; /* in the order in which symbols are looked up */
    size_t count;
    char *text;
};

/* In the present environment. On failure the listing is empty. */
int listing_read(const char *loader, const char *program, struct listing *listing,
                 struct weir_error *err);

/* Takes over `text`, from malloc, even when it fails. Accepts any string. */
int listing_parse(char *text, struct listing *listing, struct weir_error *err);

enum {
    LISTING_NAME_BYTES = 128
};

/* Whether the error of listing_read is that a library is not found, and which. */
bool listing_lacks(const struct weir_error *err, char name[LISTING_NAME_BYTES]);

/* Accepts an empty listing. */
void listing_clear(struct listing *listing);

#endif
