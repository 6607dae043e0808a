/* The formats are llapi_ladvise_hdr and llapi_lu_ladvise of Lustre's lustre_user.h. */
#include "access/fs/lockahead.h"

#include <sys/ioctl.h>

enum {
    LADVISE_MAGIC = 0x1adf1ce0,
    ADVISE_NO_EXPANSION = 3,
    ADVISE_LOCKAHEAD = 4,
    MODE_WRITE = 2,
    FLAG_ASYNC = 1,
    FLAG_UNSET = 2
};

struct header {
    uint32_t magic, count;
    uint8_t unused[24];
};

struct advice {
    uint16_t kind, mode;
    uint32_t flags;
    uint64_t first, last;
    uint32_t result, unused;
};

_Static_assert(sizeof(struct header) == 32, "llapi_ladvise_hdr");
_Static_assert(sizeof(struct advice) == 32, "llapi_lu_ladvise");

static bool advise(int fd, struct advice advice)
{
    struct {
        struct header header;
        struct advice advice;
    } request = { { .magic = LADVISE_MAGIC, .count = 1 }, advice };

    return ioctl(fd, _IOR('f', 250, struct header), &request) >= 0;
}

void lockahead_request(struct lockahead *lockahead, int fd, int64_t low, int64_t high, bool waits)
{
    /* Locks cover whole pages, and a range of one byte would be refused. */
    struct advice advice = { ADVISE_LOCKAHEAD, MODE_WRITE, waits ? 0 : FLAG_ASYNC,
                             (uint64_t)low & ~UINT64_C(1), .last = (uint64_t)(high - 1) | 1 };

    /* On a server that lacks lockahead, every write would fail without expansion. */
    if (!advise(fd, advice)) {
        lockahead_end(lockahead, fd);
    } else if (!lockahead->unexpanded) {
        lockahead->unexpanded = advise(fd, (struct advice){ .kind = ADVISE_NO_EXPANSION });
        lockahead->low = low;
    } else if (low < lockahead->low) {
        lockahead->low = low;
    }
}

void lockahead_end(struct lockahead *lockahead, int fd)
{
    if (lockahead->unexpanded)
        advise(fd, (struct advice){ .kind = ADVISE_NO_EXPANSION, .flags = FLAG_UNSET });
    lockahead->unexpanded = false;
}
