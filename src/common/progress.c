#include "common/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"

enum {
    REDRAW_NS = 200000000,
    BAR_WIDTH = 24
};

struct weir_progress weir_progress_start(const char *unit)
{
    int64_t now_ns = weir_clock_ns();

    return (struct weir_progress){ unit, now_ns, now_ns, isatty(STDERR_FILENO) };
}

void weir_progress_show(struct weir_progress *progress, int64_t count, double share)
{
    int64_t now_ns = weir_clock_ns();

    if (!progress->visible || now_ns - progress->drawn_ns < REDRAW_NS)
        return;
    double seconds = (double)(now_ns - progress->start_ns) / 1e9;
    int filled = (int)(share * BAR_WIDTH);

    progress->drawn_ns = now_ns;
    fprintf(stderr, "\r[%-*.*s] %" PRId64 " %s, %.0f a second", BAR_WIDTH, filled,
            "########################", count, progress->unit, (double)count / seconds);
    if (share > 0.001) {
        int left = (int)(seconds * (1 - share) / share);

        fprintf(stderr, ", %d:%02d left", left / 60, left % 60);
    }
    fputs("\033[K", stderr);
}

void weir_progress_end(const struct weir_progress *progress)
{
    if (progress->drawn_ns != progress->start_ns)
        fputs("\r\033[K", stderr);
}
