#include "logs/read/activity.h"

#include "logs/analysis/grain.h"
#include "logs/read/digest.h"

/* Each is -1 where a module lacks it. A kind of call is followed by that of writes. */
static struct fields {
    const struct darshan_roles *roles;
    int opens[3], stats, seeks, syncs[2], unaligned, views, file_id, variance;
    int independent, collective, split, nonblocking;
} fields[DARSHAN_MODULES];

void activity_prepare(void)
{
#define AT(name) darshan_field_index(module, name)
    for (int id = 0; id < DARSHAN_MODULES; id++) {
        const struct darshan_module *module = darshan_module(id);
        int syncs = id == DARSHAN_POSIX   ? AT("FSYNCS")
                    : id == DARSHAN_STDIO ? AT("FLUSHES")
                                          : AT("SYNCS");

        fields[id] = (struct fields){ &module->roles,
                                      { AT("OPENS"), AT("INDEP_OPENS"), AT("COLL_OPENS") },
                                      AT("STATS"),
                                      AT("SEEKS"),
                                      { syncs, AT("FDSYNCS") },
                                      AT("FILE_NOT_ALIGNED"),
                                      AT("VIEWS"),
                                      AT("FILE_REC_ID"),
                                      AT("F_VARIANCE_RANK_BYTES"),
                                      AT("INDEP_READS"),
                                      AT("COLL_READS"),
                                      AT("SPLIT_READS"),
                                      AT("NB_READS") };
    }
#undef AT
}

enum layer activity_layer(enum darshan_module_id id)
{
    return id == DARSHAN_MPIIO                              ? LAYER_MPIIO
           : id >= DARSHAN_H5F && id <= DARSHAN_PNETCDF_VAR ? LAYER_LIBRARY
           : id == DARSHAN_POSIX || id == DARSHAN_STDIO || id == DARSHAN_DFS || id == DARSHAN_DAOS
               ? LAYER_STORAGE
               : LAYERS;
}

uint64_t activity_file_id(enum darshan_module_id id, const struct darshan_record *record)
{
    int at = fields[id].file_id;

    return at < 0 ? record->id : (uint64_t)record->values[at].number;
}

static void add_transfers(struct activity *a, enum darshan_module_id id,
                          const struct darshan_record *record, int way, int64_t firsts)
{
    const struct fields *at = &fields[id];
    int64_t calls = digest_count(record, at->roles->calls[way]);
    int64_t bytes = id == DARSHAN_PNETCDF_FILE ? 0 : digest_count(record, at->roles->bytes[way]);

    if (at->collective >= 0) {
        calls = digest_count(record, at->collective + way) +
                (at->split < 0 ? 0 : digest_count(record, at->split + way));
        digest_sum(&a->collective_calls[way], calls);
        calls += digest_count(record, at->independent + way) +
                 digest_count(record, at->nonblocking + way);
    }
    if (bytes == 0 && calls == 0)
        return;
    digest_sum(&a->bytes[way], bytes);
    digest_sum(&a->calls[way], calls);
    digest_sum(&a->stream_calls[way], id == DARSHAN_STDIO ? calls : 0);
    digest_sum(&a->stream_bytes, id == DARSHAN_STDIO ? bytes : 0);
    for (int bin = 0; bin < GRAIN_SMALL_BINS && at->roles->bins[way] >= 0; bin++)
        digest_sum(&a->small_calls[way], digest_count(record, at->roles->bins[way] + bin));
    /* The first access after an open is never counted as sequential. */
    if (at->roles->sequential[way] >= 0)
        digest_sum(&a->backward_calls[way],
                   max64(calls - digest_count(record, at->roles->sequential[way]) - firsts, 0));
}

static void add_time(struct activity *a, const struct darshan_roles *roles,
                     const struct darshan_record *record, int way)
{
    double seconds = roles->time[way] < 0 ? 0 : record->values[roles->time[way]].real;

    if (seconds <= 0)
        return;
    double longest =
        roles->longest_time[way] < 0 ? 0 : record->values[roles->longest_time[way]].real;

    a->summed_seconds[way] += seconds;
    if (longest > a->longest.seconds && longest <= 1.01 * seconds)
        a->longest = (struct longest_call){ longest, digest_count(record, roles->longest_size[way]),
                                            way, (int)record->rank };
}

void activity_add(struct activity *a, enum darshan_module_id id,
                  const struct darshan_record *record, int64_t ranks, bool sound)
{
    const struct fields *at = &fields[id];
    int64_t opens = digest_count(record, at->opens[0]) + digest_count(record, at->opens[1]) +
                    digest_count(record, at->opens[2]);

    digest_sum(&a->opens, opens);
    digest_sum(&a->stats, digest_count(record, at->stats));
    digest_sum(&a->seeks, digest_count(record, at->seeks));
    digest_sum(&a->syncs, digest_count(record, at->syncs[0]) + digest_count(record, at->syncs[1]));
    digest_sum(&a->unaligned_calls, digest_count(record, at->unaligned));
    digest_sum(&a->views, digest_count(record, at->views));
    for (int way = 0; way < 2; way++) {
        /* Many files are only opened. */
        if (id == DARSHAN_POSIX && record->values[at->roles->calls[way]].number == 0 &&
            record->values[at->roles->bytes[way]].number == 0)
            continue;
        add_transfers(a, id, record, way, max64(ranks, opens));
        if (sound)
            add_time(a, at->roles, record, way);
    }
}

double activity_squared_bytes(enum darshan_module_id id, const struct darshan_record *record,
                              int64_t ranks)
{
    const struct fields *at = &fields[id];
    double bytes = (double)(digest_count(record, at->roles->bytes[0]) +
                            digest_count(record, at->roles->bytes[1]));
    double variance = at->variance < 0 ? 0 : record->values[at->variance].real;

    return bytes * bytes / (double)ranks + (variance > 0 ? variance * (double)ranks : 0);
}
