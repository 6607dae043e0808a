#include "darshan/records.h"

enum {
    BASE_BYTES = 16, /* id and rank */
    UUID_BYTES = 16,
    LOOK_AHEAD = 3,
    POSIX_1_STREAM_CALLS_AT = 64
};

static int tail_bytes(enum darshan_module_id id)
{
    return id == DARSHAN_DAOS ? 2 * UUID_BYTES + 16 : id == DARSHAN_DFS ? 2 * UUID_BYTES : 0;
}

/* What an old version stores before `offset` that is no field any more. */
static int dropped_bytes(const struct darshan_records *records, int offset)
{
    if (records->id == DARSHAN_POSIX && records->version == 1)
        return offset == POSIX_1_STREAM_CALLS_AT ? 32 : 0;
    if (records->id == DARSHAN_BGQ && records->version == 1)
        return offset == BASE_BYTES ? 8 : 0;
    if (records->id == DARSHAN_PNETCDF_FILE && records->version < 3)
        return offset == BASE_BYTES + 8 ? 8 : 0;
    return 0;
}

static void place_field(struct darshan_records *records, int field, int offset)
{
    struct darshan_span *last = &records->spans[records->span_count - (records->span_count > 0)];

    if (records->span_count > 0 && field == last->field + last->count &&
        offset == last->offset + 8 * last->count)
        last->count++;
    else
        records->spans[records->span_count++] = (struct darshan_span){ field, 1, offset };
}

void darshan_records_start(struct darshan_records *records, const struct darshan_log *log,
                           enum darshan_module_id id)
{
    const struct darshan_module *module = darshan_module(id);
    /* The enclosing file's id is stored first, though it is listed last. */
    int first = id == DARSHAN_H5D || id == DARSHAN_PNETCDF_VAR ? module->field_count - 1 : 0;
    int offset = BASE_BYTES;

    darshan_start_module(log, id);
    records->log = log;
    records->id = id;
    records->span_count = 0;
    records->coming_id = 0;
    records->version = (int)log->modules[id].version;
    for (int step = 0; step < module->field_count; step++) {
        int i = (first + step) % module->field_count;
        const struct darshan_field *field = &module->fields[i];

        if (field->since <= records->version) {
            offset += dropped_bytes(records, offset);
            place_field(records, i, offset);
            offset += 8;
        } else if (field->real) {
            records->record.values[i].real = -1;
        } else {
            records->record.values[i].number = field->rule == RULE_ID ? 0 : -1;
        }
    }
    records->record_bytes = offset + tail_bytes(id);
}

static void decode(struct darshan_records *records, const unsigned char *stored)
{
    struct darshan_record *record = &records->record;
    const unsigned char *tail = stored + records->record_bytes - tail_bytes(records->id);
    bool big_endian = records->log->big_endian;

    record->id = load64(stored, big_endian);
    record->rank = load64(stored + 8, big_endian);
    for (const struct darshan_span *s = records->spans; s < records->spans + records->span_count;
         s++)
        if (big_endian == (BYTE_ORDER == BIG_ENDIAN))
            memcpy(&record->values[s->field], stored + s->offset, s->count * sizeof(int64_t));
        else
            for (int i = 0; i < s->count; i++)
                record->values[s->field + i].number =
                    load64(stored + s->offset + 8 * i, big_endian);
    /* Independent and collective opens were counted apart. */
    if (records->id == DARSHAN_PNETCDF_FILE && records->version < 3)
        record->values[1].number =
            wrapping_add(record->values[1].number, load64(stored + BASE_BYTES + 8, big_endian));
    if (tail_bytes(records->id) > 0) {
        memcpy(record->pool, tail, UUID_BYTES);
        memcpy(record->container, tail + UUID_BYTES, UUID_BYTES);
    }
    for (int i = 0; i < 2 && records->id == DARSHAN_DAOS; i++)
        record->object[i] = load64(tail + 2 * UUID_BYTES + 8 * i, big_endian);
}

bool darshan_records_next(struct darshan_records *records)
{
    const struct darshan_log *log = records->log;
    const unsigned char *stored;

    /* As in darshan-parser, a first-version record that mixes streams in is left out. */
    do {
        if (!region_continues(log->region) ||
            !(stored = region_take(log->region, records->record_bytes)))
            return false;
    } while (records->id == DARSHAN_POSIX && records->version == 1 &&
             load64(stored + POSIX_1_STREAM_CALLS_AT, log->big_endian) > 0);
    decode(records, stored);
    if (records->record.rank < DARSHAN_ALL_RANKS || records->record.rank >= log->job.nprocs)
        return region_fail(log->region, "a record names a rank that the job does not have");
    struct darshan_bytes rest = region_look(log->region, 0);

    if (rest.size > (LOOK_AHEAD + 1) * records->record_bytes)
        records->coming_id =
            load64(rest.start + LOOK_AHEAD * records->record_bytes, log->big_endian);
    return true;
}
