#include "pool/serve/completion.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/progress.h"
#include "common/units.h"
#include "pool/serve/control.h"
#include "pool/serve/report.h"

#define STANDSTILL_NS (60 * SECOND_NS)

enum {
    POLL_US = 50000
};

/* Each piece of work counts a byte more, so that it is 0 only when all is over. */
static double bytes_left(const json_t *report, enum background_work work, const char *name)
{
    static const char *const SHARES[] = { [WORK_MOVING] = "rebuilt_share",
                                          [WORK_SCRUBBING] = "scrubbed_share",
                                          [WORK_CHANGING] = "rebuilt_share",
                                          [WORK_CLONING] = "cloned_share",
                                          [WORK_MERGING] = "" };
    const char *share = SHARES[work];
    const json_t *row;
    double bytes = 0;
    size_t i;

    json_array_foreach (report_field(report, "channels"), i, row) {
        const char *state = report_string(row, "state");

        if (work == WORK_MOVING &&
            (strcmp(state, "draining") == 0 || strcmp(state, "leaving") == 0))
            bytes += 1 + report_number(row, "used_bytes");
    }
    json_array_foreach (report_field(report, "volumes"), i, row) {
        bool lacks_a_copy =
            report_number(row, "copies") == 2 && report_number(row, "sound_copies") == 1;

        if ((work == WORK_CLONING || work == WORK_CHANGING) &&
            strcmp(report_string(row, "name"), name) != 0)
            continue;
        if (work == WORK_CHANGING)
            bytes += report_number(row, "moving_bytes");
        if (work == WORK_MERGING && report_number(row, "sound_copies") > 0)
            bytes += report_number(row, "merging_bytes");
        if (json_is_number(report_field(row, share)) ||
            (work == WORK_MOVING && lacks_a_copy && bytes > 0))
            bytes += 1 + (1 - report_number(row, share)) * report_number(row, "size_bytes");
    }
    return bytes;
}

static int dead_channels(const json_t *report)
{
    const json_t *row;
    int count = 0;
    size_t i;

    json_array_foreach (report_field(report, "channels"), i, row)
        count += report_number(row, "dead") > 0;
    return count;
}

int completion_await(const char *pool, struct live *live, enum background_work work,
                     const char *name, json_t **report, struct weir_error *err)
{
    const struct order status = order_blank(ORDER_STATUS);
    struct weir_progress progress = weir_progress_start("MiB");
    double left = bytes_left(*report, work, name), most = left, before = NAN;
    int64_t moved_ns = 0;
    int rc = 0;

    /* A copy is given up and begun anew in two steps, between which nothing may show. */
    for (int quiet = left == 0; quiet < 3 && rc == 0; quiet = left == 0 ? quiet + 1 : 0) {
        json_t *next;

        moved_ns = left == before ? moved_ns : weir_clock_ns();
        before = left;
        if (weir_clock_ns() - moved_ns > STANDSTILL_NS) {
            rc = weir_fail(err, -ETIMEDOUT,
                           "%.200s: nothing has moved for a minute; the work stays ordered, and "
                           "'weir pool status' may say why",
                           pool);
            break;
        }
        usleep(POLL_US);
        if (live)
            next = report_pool(live);
        else if ((rc = control_ask_server(pool, &status, &next, err)) < 0)
            break;
        if (work != WORK_SCRUBBING && work != WORK_MERGING &&
            dead_channels(next) > dead_channels(*report))
            rc = weir_fail(err, -EIO, "%.200s: a channel died meanwhile; see 'weir pool status'",
                           pool);
        json_decref(*report);
        *report = next;
        left = bytes_left(next, work, name);
        most = fmax(most, left);
        weir_progress_show(&progress, (int64_t)(most - left) / MIB, most > 0 ? 1 - left / most : 1);
    }
    weir_progress_end(&progress);
    return rc;
}
