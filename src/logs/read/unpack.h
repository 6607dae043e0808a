/* Getting at the logs in a file, through any nesting of archives and compression. */
#ifndef WEIR_LOGS_READ_UNPACK_H
#define WEIR_LOGS_READ_UNPACK_H

#include "darshan/log.h"

struct input {
    const char *path; /* within an archive: the archive's, a slash, then the member's */
    enum darshan_form form;
    struct darshan_bytes bytes; /* only of the forms that can be read */
    const char *damage;         /* why the bytes are missing or cut short; or NULL */
    bool is_mapped;             /* they are a whole mapping of a file */
};

/* Returns false to stop. */
typedef bool input_visitor(void *context, const struct input *input);

/* Visits at least one input. Returns a negative errno if the file cannot be read, or read on.
 * Without `with_traces` the bytes of DXT regions may be anything. */
int unpack_file(const char *path, bool with_traces, input_visitor *visit, void *context);

/* Whether a file that starts so is an archive or is compressed. */
bool unpack_is_container(struct darshan_bytes start);

#endif
