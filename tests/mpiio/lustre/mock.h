/* A preloaded library that shows one file, and its folder, as Lustre would. One thread only.
 * The layout lives in a file beside it, so that all ranks see the same. */
#ifndef WEIR_TESTS_LUSTRE_MOCK_H
#define WEIR_TESTS_LUSTRE_MOCK_H

#include <stdint.h>

enum {
    MOCK_OSTS = 4,
    MOCK_DEFAULT_STRIPE_BYTES = 1 << 20,
    MOCK_MOST_WRITES = 4096,
};

struct mock_component {
    int64_t end; /* -1 for the last */
    uint32_t stripe_bytes;
    uint16_t stripe_count;
};

/* The positioned writes of this process to the file. */
struct mock_writes {
    int count;
    struct mock_write {
        int64_t start;
        int64_t end;
    } ranges[MOCK_MOST_WRITES];
};

/* `options` as /proc/mounts gives them. Clears the record of writes. */
void mock_lustre_mount(const char *path, const char *options);
/* Also forgets the layout. */
void mock_lustre_unmount(void);

/* More than one component makes a progressive layout. */
void mock_lustre_set_layout(const struct mock_component *components, int count);
/* Of a plain layout. */
struct mock_component mock_lustre_layout(void);
const struct mock_writes *mock_lustre_writes(void);

#endif
