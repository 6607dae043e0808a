/* A preloaded library that shows one file, and its folder, as Lustre would. One thread only.
 * The layout lives in a file beside it, so that all ranks see the same. */
#ifndef WEIR_TESTS_LUSTRE_MOCK_H
#define WEIR_TESTS_LUSTRE_MOCK_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MOCK_OSTS = 4,
    MOCK_MOST_COMPONENTS = 8,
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

/* Of this process, for the file. */
struct mock_requests {
    int64_t locks, syncs, mount_tables, lockaheads;
    int64_t expanding_writes; /* made while the descriptor's locks could be expanded */
    int most_read_locks;      /* held at once */
};

/* What the file system is like, until it is mounted again. */
struct mock_traits {
    int osts, client;
    int64_t on_mdt_bytes; /* the start of the file, where there is no lockahead */
    bool is_old;          /* it lacks lockahead and overstriping */
    struct mock_component of_folder, of_root; /* default layouts; all zero: none */
};

/* `options` as /proc/mounts gives them. Clears the records of writes and requests. */
void mock_lustre_mount(const char *path, const char *options);
/* Also forgets the layout. */
void mock_lustre_unmount(void);

/* More than one component makes a progressive layout. */
void mock_lustre_set_layout(const struct mock_component *components, int count);
/* Fills in up to MOCK_MOST_COMPONENTS, and gives their count. */
int mock_lustre_components(struct mock_component *components);
/* The first of them. */
struct mock_component mock_lustre_layout(void);
struct mock_traits *mock_lustre_traits(void);
struct mock_requests *mock_lustre_requests(void);
const struct mock_writes *mock_lustre_writes(void);

#endif
