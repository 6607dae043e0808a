#include "pool/sim/trace.h"

#include <errno.h>
#include <strings.h>
#include <zlib.h>

#include "common/fail.h"
#include "pool/sim/formats.h"
#include "sim/random.h"

const char *const trace_format_names[] = { "auto",     "csv",   "trace", "disksim",
                                           "blkparse", "vscsi", NULL };

static enum trace_format format_of_name(const char *name)
{
    size_t length = strlen(name);

    if (length > 3 && strcasecmp(name + length - 3, ".gz") == 0)
        length -= 3;
    const char *dot = memrchr(name, '.', length);

    for (int format = TRACE_CSV; dot && format < TRACE_FORMATS; format++) {
        size_t letters = strlen(trace_format_names[format]);

        if (dot + 1 + letters == name + length &&
            strncasecmp(dot + 1, trace_format_names[format], letters) == 0)
            return format;
    }
    return TRACE_AUTO;
}

static int by_time(const void *left, const void *right)
{
    const struct access *a = left, *b = right;

    return a->time_ns != b->time_ns ? weir_order(a->time_ns, b->time_ns)
                                    : weir_order(a->serial, b->serial);
}

/* Poisson arrivals, given their number: exponential gaps, scaled to fill the second. */
static void spread_second(struct access *accesses, int64_t count, struct random_stream *random)
{
    struct random_stream again = *random;
    double total = 0, sum = 0;

    for (int64_t i = 0; i <= count; i++)
        total += random_exponential(random, 1);
    for (int64_t i = 0; i < count; i++) {
        sum += random_exponential(&again, 1);
        accesses[i].time_ns += (int64_t)(sum / total * (SECOND_NS - 1));
    }
}

/* A clock that ticks once a second would make each second's requests one burst. */
static void spread_whole_seconds(struct trace *trace)
{
    struct random_stream random = random_seeded(0, "arrivals");
    struct access *all = trace->accesses.at;

    WEIR_EACH (access, &trace->accesses)
        if (access->time_ns % SECOND_NS != 0)
            return;
    for (int64_t first = 0, end = 0; first < trace->accesses.count; first = end) {
        while (end < trace->accesses.count && all[end].time_ns == all[first].time_ns)
            end++;
        spread_second(all + first, end - first, &random);
    }
}

void trace_finish(struct trace *trace)
{
    int64_t count = trace->accesses.count;

    weir_sort(&trace->accesses, by_time);
    spread_whole_seconds(trace);
    int64_t first_ns = trace->accesses.at[0].time_ns;
    int64_t span_ns = trace->accesses.at[count - 1].time_ns - first_ns;

    WEIR_EACH (access, &trace->accesses) {
        access->time_ns -= first_ns;
        trace->reads += !access->write;
        *(access->write ? &trace->write_bytes : &trace->read_bytes) += access->bytes;
    }
    /* The mean gap follows the last request, so that looping keeps the rate. */
    trace->period_ns = span_ns > 0 ? span_ns + divide_up(span_ns, count - 1) : SECOND_NS;
}

int trace_parse(const char *name, enum trace_format format, const char *bytes, int64_t size_bytes,
                struct trace **out, struct weir_error *err)
{
    if (size_bytes == 0)
        return weir_fail(err, -EINVAL, "%.200s: the file is empty", name);
    if (!format && !(format = format_of_name(name)) &&
        !(format = formats_recognise(bytes, size_bytes)))
        return weir_fail(err, -EINVAL,
                         "%.200s: not a block trace; the formats are csv, trace, disksim, blkparse "
                         "and vscsi",
                         name);
    struct trace *trace = weir_new(struct trace, 1);

    trace->format = format;
    int rc = formats_read(trace, name, bytes, size_bytes, err);

    if (rc == 0 && trace->accesses.count == 0)
        rc = weir_fail(err, -EINVAL, "%.200s: holds no read or write%s (read as %s)", name,
                       format == TRACE_BLKPARSE ? " with the action D" : "",
                       trace_format_names[format]);
    if (rc < 0) {
        trace_destroy(trace);
        return rc;
    }
    trace_finish(trace);
    *out = trace;
    return 0;
}

int trace_load(const char *path, enum trace_format format, struct trace **out,
               struct weir_error *err)
{
    WEIR_ARRAY(char) text = { 0 };
    gzFile file = gzopen(path, "rbe");
    int got, fault, rc;

    if (!file)
        return weir_fail_errno(err, -errno, path, "open it");
    do {
        text.at = weir_grow(text.at, &text.capacity, text.count + MIB, 1);
        got = gzread(file, text.at + text.count, MIB);
    } while (got > 0 && (text.count += got) <= TRACE_MOST_FILE_BYTES);
    gzerror(file, &fault);
    if (fault == Z_ERRNO)
        rc = weir_fail_errno(err, -errno, path, "read it");
    else if (fault != Z_OK)
        rc = weir_fail(err, -EINVAL, "%.200s: the gzip data is %s", path,
                       fault == Z_BUF_ERROR ? "cut short" : "damaged");
    else if (got > 0)
        rc = weir_fail(err, -EFBIG, "%.200s: larger than %s; cut the trace", path,
                       weir_size_format(TRACE_MOST_FILE_BYTES).text);
    else
        rc = trace_parse(path, format, text.at, text.count, out, err);
    gzclose(file);
    free(text.at);
    return rc;
}

void trace_destroy(struct trace *trace)
{
    if (trace)
        free(trace->accesses.at);
    free(trace);
}
