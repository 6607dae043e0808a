#include "darshan/records.h"

enum {
    HEAD_BYTES = 104
};

#define MOST_SEGMENTS (INT64_C(1) << 40)

bool darshan_traces_next(const struct darshan_log *log, enum darshan_module_id id,
                         struct darshan_trace *trace)
{
    const unsigned char *stored =
        region_continues(log->region) ? region_take(log->region, HEAD_BYTES) : NULL;
    uint32_t version = log->modules[id].version;

    if (!stored)
        return false;
    *trace = (struct darshan_trace){
        .id = load64(stored, log->big_endian),
        .rank = load64(stored + 8, log->big_endian),
        .counts = { [DARSHAN_WRITE] = load64(stored + 88, log->big_endian),
                    [DARSHAN_READ] = load64(stored + 96, log->big_endian) },
        .has_offsets = id == DARSHAN_DXT_POSIX || version > 1,
        .has_threads = version >= (id == DARSHAN_DXT_POSIX ? 2 : 3),
    };
    memcpy(trace->host, stored + 24, sizeof(trace->host) - 1);
    if ((uint64_t)trace->counts[0] > MOST_SEGMENTS || (uint64_t)trace->counts[1] > MOST_SEGMENTS)
        return region_fail(log->region, "a trace has an impossible number of segments");
    return true;
}

bool darshan_segments_next(const struct darshan_log *log, const struct darshan_trace *trace,
                           struct darshan_segment *segment)
{
    const unsigned char *stored = region_take(log->region, trace->has_threads ? 40 : 32);

    if (!stored)
        return false;
    *segment = (struct darshan_segment){
        .offset = trace->has_offsets ? load64(stored, log->big_endian) : -1,
        .size = load64(stored + 8, log->big_endian),
        .start = load_real(stored + 16, log->big_endian),
        .end = load_real(stored + 24, log->big_endian),
        .thread = trace->has_threads ? load64(stored + 32, log->big_endian) : 0,
    };
    return true;
}
