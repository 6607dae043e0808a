/* What an executable file's ELF headers say about how it starts. */
#ifndef WEIR_RUN_IMAGE_H
#define WEIR_RUN_IMAGE_H

#include <limits.h>
#include <stddef.h>

enum image_kind {
    IMAGE_OPAQUE,  /* a script, or a file that we may run but not read */
    IMAGE_FOREIGN, /* ELF, but damaged or for another kind of machine */
    IMAGE_STATIC,
    IMAGE_DYNAMIC,
};

struct image {
    enum image_kind kind;
    char loader[PATH_MAX]; /* of IMAGE_DYNAMIC */
};

/* Accepts any bytes. */
void image_parse(const void *bytes, size_t size_bytes, struct image *image);

void image_read(const char *path, struct image *image);

#endif
