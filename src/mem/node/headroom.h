/* How much memory this process may use: what the machine and its control groups leave. */
#ifndef WEIR_MEM_NODE_HEADROOM_H
#define WEIR_MEM_NODE_HEADROOM_H

#include <stdint.h>

struct headroom {
    int64_t limit_bytes;
    int64_t free_bytes; /* with the page cache that can be given up */
};

/* `root` stands for / when reading /proc and /sys; "" but in tests. */
struct headroom headroom_measure(const char *root);

#endif
