#include "pool/sim/formats.h"

#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "common/fail.h"

enum {
    SECTOR_BYTES = 512,
    LINE_BYTES = 4096,
    FIELDS = 10, /* later ones matter in no format */
    MOST_HEADINGS = 8,
    LINES_TO_RECOGNISE = 100,
    VSCSI_VERSION = 0x0100
};

#define MOST_OFFSET_BYTES (INT64_C(1) << 60)

/* Columns count from 1, so that 0 is none. */
static const struct columns {
    int time, device, offset, size, direction;
    int time_unit_ns, unit_bytes;
    const char *legend;
} COLUMNS[] = {
    [TRACE_CSV] = { 1, 0, 5, 4, 3, MILLISECOND_NS, 1, "ms, latency, 1 to read or 0, size, offset" },
    [TRACE_BYTES] = { 1, 2, 3, 4, 5, MILLISECOND_NS, 1,
                      "ms, device, offset, size, 1 to read or 0" },
    [TRACE_DISKSIM] = { 1, 2, 3, 4, 5, 1, SECTOR_BYTES,
                        "ns, device, sector, sectors, 1 to read or 0" },
};

/* Little-endian. */
struct vscsi_record {
    uint32_t serial, bytes, segments;
    uint16_t opcode, version;
    uint64_t sector, time_us;
};

_Static_assert(sizeof(struct vscsi_record) == 32, "as vscsiStats writes it");

struct lines {
    const char *at, *end;
    int64_t number;
    char text[LINE_BYTES];
    char *fields[FIELDS];
    int count; /* of fields, up to the last that is not empty */
};

static struct lines lines_of(const char *bytes, int64_t size_bytes)
{
    bool marked = size_bytes >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0;

    return (struct lines){ .at = bytes + (marked ? 3 : 0), .end = bytes + size_bytes };
}

static int next_line(struct lines *lines, struct weir_error *cause)
{
    int length = 0;

    lines->number++;
    for (; lines->at < lines->end && *lines->at != '\n' && *lines->at != '\r'; lines->at++) {
        if (*lines->at == '\0')
            return weir_fail(cause, -EINVAL, "not text; if it is UTF-16, save it as UTF-8");
        if (length == LINE_BYTES - 1)
            return weir_fail(cause, -EINVAL, "longer than %d bytes", length);
        lines->text[length++] = *lines->at;
    }
    lines->text[length] = '\0';
    lines->at += lines->at < lines->end && *lines->at == '\r';
    lines->at += lines->at < lines->end && *lines->at == '\n';
    return 0;
}

static char *trim(char *field)
{
    char *end = field + strlen(field);

    while (end > field && strchr(" \t\"", end[-1]))
        *--end = '\0';
    return field + strspn(field, " \t\"");
}

/* A comment has no fields. Only in CSV can a field be empty. */
static void split(struct lines *lines, bool csv)
{
    const char *separators = !csv ? " \t" : strchr(lines->text, ';') ? ";" : ",\t";
    char *rest = lines->text;

    lines->count = 0;
    for (int at = 0; rest && at < FIELDS;) {
        char *field = trim(strsep(&rest, separators));

        if (*field == '#' && (!csv || field[1] == ' ')) /* not a spreadsheet's #VALUE! */
            break;
        if (*field || csv)
            lines->fields[at++] = field;
        if (*field)
            lines->count = at;
    }
}

static bool is_heading(const struct lines *lines)
{
    int numbers = 0;

    for (int i = 0; i < lines->count; i++)
        numbers += isdigit((unsigned char)*lines->fields[i]) != 0;
    return numbers < 3 && !isdigit((unsigned char)*lines->fields[0]);
}

/* blkparse begins an event with "major,minor"; its other lines are summaries. */
static bool is_event(const struct lines *lines)
{
    const char *device = lines->fields[0], *comma = device + strspn(device, "0123456789");

    return comma > device && *comma == ',' && comma[1] &&
           !comma[1 + strspn(comma + 1, "0123456789")];
}

static int parse_whole(const char *field, const char *noun, int64_t most, int64_t *value,
                       struct weir_error *cause)
{
    char *end;

    *value = strtoll(field, &end, 10);
    if (end > field && *end == '.') /* as data frames write whole numbers */
        end += 1 + strspn(end + 1, "0");
    if (end == field || *end || *value < 0 || *value > most)
        return weir_fail(cause, -EINVAL,
                         "the %s, '%.40s', is not a whole number from 0 to %" PRId64, noun, field,
                         most);
    return 0;
}

static int parse_time(const char *field, double unit_ns, int64_t *time_ns, struct weir_error *cause)
{
    char *end;
    double value = strtod(field, &end) * unit_ns;

    if (end == field || *end || !(value >= 0 && value <= 4e18))
        return weir_fail(cause, -EINVAL, "the time, '%.40s', is not a number from 0 to %g", field,
                         4e18 / unit_ns);
    *time_ns = llround(value);
    return 0;
}

static int parse_extent(const char *offset, const char *size, int unit_bytes, struct access *access,
                        struct weir_error *cause)
{
    int64_t start, length;
    int rc;

    if ((rc = parse_whole(offset, "address", MOST_OFFSET_BYTES / unit_bytes, &start, cause)) < 0 ||
        (rc = parse_whole(size, "size", TRACE_MOST_REQUEST_BYTES / unit_bytes, &length, cause)) < 0)
        return rc;
    /* MQSim, for one, calls its files in sectors and nanoseconds ".trace". */
    if (length * unit_bytes % SECTOR_BYTES != 0)
        return weir_fail(cause, -EINVAL,
                         "the size, %" PRId64 " bytes, is no multiple of %d; if the file counts "
                         "sectors, add ,format=disksim",
                         length, SECTOR_BYTES);
    access->offset_bytes = start * unit_bytes;
    access->bytes = (int32_t)(length * unit_bytes);
    return 0;
}

static int parse_row(const struct lines *lines, const struct columns *c, struct access *access,
                     struct weir_error *cause)
{
    char *const *f = lines->fields;
    int64_t device = 0, reads;
    int rc;

    if (lines->count < 5)
        return weir_fail(cause, -EINVAL, "%d of 5 columns (%s)", lines->count, c->legend);
    if ((rc = parse_time(f[c->time - 1], c->time_unit_ns, &access->time_ns, cause)) < 0 ||
        (rc = parse_whole(f[c->direction - 1], "direction", 1, &reads, cause)) < 0 ||
        (c->device &&
         (rc = parse_whole(f[c->device - 1], "device", INT32_MAX, &device, cause)) < 0))
        return rc;
    access->device = (int32_t)device;
    access->write = !reads;
    return parse_extent(f[c->offset - 1], f[c->size - 1], c->unit_bytes, access, cause);
}

/* An event whose action is D: "8,0 1 5 0.000005462 4020 D RS 282624 + 8 [java]". */
static int parse_dispatch(const struct lines *lines, struct access *access,
                          struct weir_error *cause)
{
    char *const *f = lines->fields;
    char *minor;

    if (lines->count < 8)
        return weir_fail(cause, -EINVAL, "the event is cut short");
    const char *sign = lines->count > 8 ? f[8] : f[7];

    /* A flush has no address, and a raw command shows its bytes in parentheses. */
    if (!strpbrk(f[6], "RW") || strchr(f[6], 'D') || *f[7] == '[' || strchr("[(", *sign))
        return 0;
    if (lines->count < 10 || strcmp(sign, "+") != 0)
        return weir_fail(cause, -EINVAL, "the event lacks 'SECTOR + SECTORS'");
    unsigned long major = strtoul(f[0], &minor, 10);
    int rc = parse_time(f[3], 1e9, &access->time_ns, cause);

    access->device = (int32_t)((major << 20 | strtoul(minor + 1, NULL, 10)) & INT32_MAX);
    access->write = strchr(f[6], 'W');
    return rc < 0 ? rc : parse_extent(f[7], f[9], SECTOR_BYTES, access, cause);
}

static int add(struct trace *trace, struct access access, struct weir_error *cause)
{
    if (trace->accesses.count == TRACE_MOST_REQUESTS)
        return weir_fail(cause, -EFBIG, "more than %d requests; cut the trace",
                         TRACE_MOST_REQUESTS);
    access.serial = (int32_t)trace->accesses.count;
    if (access.bytes > 0)
        *weir_push(&trace->accesses) = access;
    else
        trace->skipped++;
    return 0;
}

static int take_event(struct trace *trace, const struct lines *lines, struct weir_error *cause)
{
    struct access access = { 0 };
    int rc;

    if (!is_event(lines))
        return 0;
    if (lines->count < 6)
        return weir_fail(cause, -EINVAL, "the event is cut short");
    if (strcmp(lines->fields[5], "D") != 0)
        return 0;
    return (rc = parse_dispatch(lines, &access, cause)) < 0 ? rc : add(trace, access, cause);
}

static int take_row(struct trace *trace, const struct lines *lines, struct weir_error *cause)
{
    struct access access = { 0 };
    int rc;

    if (trace->accesses.count == 0 && lines->number <= MOST_HEADINGS && is_heading(lines))
        return 0;
    rc = parse_row(lines, &COLUMNS[trace->format], &access, cause);
    return rc < 0 ? rc : add(trace, access, cause);
}

static int read_text(struct trace *trace, const char *name, struct lines *lines,
                     struct weir_error *err)
{
    struct weir_error cause;
    int rc = 0;

    while (rc == 0 && lines->at < lines->end && (rc = next_line(lines, &cause)) == 0) {
        split(lines, trace->format == TRACE_CSV);
        if (lines->count > 0)
            rc = (trace->format == TRACE_BLKPARSE ? take_event : take_row)(trace, lines, &cause);
    }
    if (rc < 0)
        return weir_fail(err, rc, "%.200s:%" PRId64 ": %.140s (read as %s)", name, lines->number,
                         cause.text, trace_format_names[trace->format]);
    return 0;
}

static int take_record(struct trace *trace, const struct vscsi_record *record,
                       struct weir_error *cause)
{
    uint64_t sector = le64toh(record->sector), time_us = le64toh(record->time_us);
    int opcode = le16toh(record->opcode);
    /* READ and WRITE, of 6, 10, 12 and 16 bytes. */
    bool reads = opcode == 0x08 || opcode == 0x28 || opcode == 0xa8 || opcode == 0x88;
    bool writes = opcode == 0x0a || opcode == 0x2a || opcode == 0xaa || opcode == 0x8a;

    if (le16toh(record->version) != VSCSI_VERSION)
        return weir_fail(cause, -EINVAL, "its version is %#06x, and only %#06x is known",
                         le16toh(record->version), VSCSI_VERSION);
    if (!reads && !writes)
        return add(trace, (struct access){ 0 }, cause);
    if (le32toh(record->bytes) > TRACE_MOST_REQUEST_BYTES)
        return weir_fail(cause, -EINVAL, "the request is larger than %s",
                         weir_size_format(TRACE_MOST_REQUEST_BYTES).text);
    if (sector > MOST_OFFSET_BYTES / SECTOR_BYTES || time_us > INT64_MAX / 2000)
        return weir_fail(cause, -EINVAL, "its sector or time is out of range");
    return add(trace,
               (struct access){ (int64_t)time_us * 1000, (int64_t)sector * SECTOR_BYTES,
                                (int32_t)le32toh(record->bytes), .write = writes },
               cause);
}

static int read_vscsi(struct trace *trace, const char *name, const char *bytes, int64_t size_bytes,
                      struct weir_error *err)
{
    struct vscsi_record record;
    const int64_t record_bytes = sizeof(record);

    for (int64_t at = 0; at < size_bytes; at += record_bytes) {
        struct weir_error cause = { "it is cut short" };
        int rc = -EINVAL;

        if (size_bytes - at >= record_bytes)
            rc = take_record(trace, memcpy(&record, bytes + at, sizeof(record)), &cause);
        if (rc < 0)
            return weir_fail(err, rc, "%.200s: record %" PRId64 ": %.140s (read as vscsi)", name,
                             1 + at / record_bytes, cause.text);
    }
    return 0;
}

int formats_read(struct trace *trace, const char *name, const char *bytes, int64_t size_bytes,
                 struct weir_error *err)
{
    struct lines lines = lines_of(bytes, size_bytes);

    return trace->format == TRACE_VSCSI ? read_vscsi(trace, name, bytes, size_bytes, err)
                                        : read_text(trace, name, &lines, err);
}

enum trace_format formats_recognise(const char *bytes, int64_t size_bytes)
{
    struct lines lines = lines_of(bytes, size_bytes);
    enum trace_format format = TRACE_AUTO;
    struct vscsi_record record = { 0 };

    memcpy(&record, bytes, min64(size_bytes, sizeof(record)));
    if (le16toh(record.version) == VSCSI_VERSION)
        return TRACE_VSCSI;
    while (lines.at < lines.end && lines.number < LINES_TO_RECOGNISE &&
           next_line(&lines, NULL) == 0) {
        bool commas = strpbrk(lines.text, ",;");

        split(&lines, false);
        if (lines.count == 0 || is_heading(&lines))
            continue;
        if (commas)
            return is_event(&lines) && lines.count > 5 ? TRACE_BLKPARSE : TRACE_CSV;
        if (lines.count != 5)
            break;
        /* The two differ only in their units, and few requests are of a multiple of 512 sectors. */
        if (strtoll(lines.fields[3], NULL, 10) % SECTOR_BYTES != 0)
            return TRACE_DISKSIM;
        format = TRACE_BYTES;
    }
    return format;
}
