#include "darshan/records.h"

enum {
    HEAD_BYTES = 48,
    MOST_BINS = 1 << 16 /* Darshan keeps 200 */
};

/* Darshan 3.4.0 to 3.4.3 could give a rank one bin more or less than the others. */
static void match_first(struct darshan_heatmap *heatmap)
{
    if (heatmap->first_bin_count == 0) {
        heatmap->first_bin_count = heatmap->bins.count;
        heatmap->first_bin_seconds = heatmap->bin_seconds;
    } else if (heatmap->bin_seconds == heatmap->first_bin_seconds) {
        if (heatmap->bins.count == heatmap->first_bin_count + 1)
            heatmap->bins.count--;
        else if (heatmap->bins.count == heatmap->first_bin_count - 1)
            (void)weir_push(&heatmap->bins);
    }
}

bool darshan_heatmaps_next(const struct darshan_log *log, struct darshan_heatmap *heatmap)
{
    const unsigned char *stored =
        region_continues(log->region) ? region_take(log->region, HEAD_BYTES) : NULL;

    if (!stored)
        return false;
    int64_t count = load64(stored + 24, log->big_endian);

    heatmap->id = load64(stored, log->big_endian);
    heatmap->rank = load64(stored + 8, log->big_endian);
    heatmap->bin_seconds = load_real(stored + 16, log->big_endian);
    heatmap->bins.count = 0;
    if (count < 0 || count > MOST_BINS)
        return region_fail(log->region, "a heat map has an impossible number of bins");
    if (!(stored = region_take(log->region, 16 * count)))
        return false;
    for (int64_t i = 0; i < count; i++)
        *weir_push(&heatmap->bins) = (struct darshan_bin){ {
            [DARSHAN_WRITE] = load64(stored + 8 * i, log->big_endian),
            [DARSHAN_READ] = load64(stored + 8 * (count + i), log->big_endian),
        } };
    match_first(heatmap);
    return true;
}
