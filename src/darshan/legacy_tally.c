#include <math.h>

#include "common/units.h"
#include "darshan/legacy.h"

static const union darshan_value *field(const union darshan_value *values, const char *name)
{
    return &values[darshan_field_index(darshan_module(DARSHAN_LEGACY), name)];
}

static int64_t sum_of(const union darshan_value *values, const char *const *names)
{
    int64_t sum = 0;

    for (; *names; names++)
        sum = wrapping_add(sum, field(values, *names)->number);
    return sum;
}

#define SUM(values, ...) sum_of(values, (const char *const[]){ __VA_ARGS__, NULL })

static bool was_opened(const union darshan_value *values)
{
    return SUM(values, "POSIX_OPENS", "POSIX_FOPENS", "POSIX_STATS") != 0;
}

static void fold_size_at_open(int64_t *total, const union darshan_value *values)
{
    int64_t size = field(values, "SIZE_AT_OPEN")->number;

    if (*total == -1 || (size < *total && was_opened(values)))
        *total = size;
}

static void fold(union darshan_value *totals, const union darshan_value *values)
{
    const struct darshan_module *module = darshan_module(DARSHAN_LEGACY);

    for (int i = 0; i < module->field_count; i++) {
        enum darshan_rule rule = module->fields[i].rule;
        union darshan_value *total = &totals[i], value = values[i];

        if (!module->fields[i].real) {
            if (rule == RULE_SUM)
                total->number = wrapping_add(total->number, value.number);
            else if (rule == RULE_MAX ? value.number > total->number
                                      : rule == RULE_LAST && !was_opened(totals))
                *total = value;
        } else if (rule == RULE_SUM) {
            total->real += value.real;
        } else if (rule != RULE_ZERO &&
                   (total->real == 0 ||
                    (rule == RULE_MAX ? value.real > total->real : value.real < total->real))) {
            *total = value;
        }
    }
    /* Each of the commonest strides and sizes competes only within its own slot. */
    for (int i = 0; i < 8; i++) {
        int at = (i < 4 ? module->roles.strides : module->roles.accesses) + i % 4;

        if (values[at + 4].number > totals[at + 4].number) {
            totals[at] = values[at];
            totals[at + 4] = values[at + 4];
        }
    }
    fold_size_at_open(&totals[darshan_field_index(module, "SIZE_AT_OPEN")].number, values);
}

static void add_times(struct legacy_tally *tally, const struct darshan_record *record)
{
    const union darshan_value *values = record->values;
    bool mpi = SUM(values, "INDEP_OPENS", "COLL_OPENS") != 0;
    double meta = field(values, mpi ? "F_MPI_META_TIME" : "F_POSIX_META_TIME")->real;
    double seconds = meta + field(values, mpi ? "F_MPI_READ_TIME" : "F_POSIX_READ_TIME")->real +
                     field(values, mpi ? "F_MPI_WRITE_TIME" : "F_POSIX_WRITE_TIME")->real;
    double opened = field(values, "F_OPEN_TIMESTAMP")->real;
    double last_io = fmax(field(values, "F_READ_END_TIMESTAMP")->real,
                          field(values, "F_WRITE_END_TIMESTAMP")->real);

    if (record->rank != DARSHAN_ALL_RANKS) {
        struct tally_rank *rank = tally_rank_of(&tally->common, record->rank);

        rank->seconds += seconds;
        rank->meta_seconds += meta;
        return;
    }
    tally->shared_io_seconds += seconds;
    tally->shared_meta_seconds += meta;
    tally->open_to_close_seconds += fmax(field(values, "F_CLOSE_TIMESTAMP")->real - opened, 0);
    tally->open_to_last_io_seconds += fmax(last_io - opened, 0);
    tally->common.shared_seconds += field(values, "F_SLOWEST_RANK_TIME")->real;
}

void legacy_tally_add(struct legacy_tally *tally, const struct darshan_record *record)
{
    const union darshan_value *values = record->values;
    struct tally_file *file = tally_file_of(&tally->common, record->id);

    fold(tally->totals, values);
    add_times(tally, record);
    tally->common.bytes =
        wrapping_add(tally->common.bytes, SUM(values, "BYTES_READ", "BYTES_WRITTEN"));
    file->users += record->rank == DARSHAN_ALL_RANKS ? 2 : 1;
    file->top_offset = max64(max64(file->top_offset, field(values, "MAX_BYTE_READ")->number),
                             field(values, "MAX_BYTE_WRITTEN")->number);
    fold_size_at_open(&file->size_at_open, values);
    file->calls[DARSHAN_READ] |= SUM(values, "POSIX_READS", "POSIX_FREADS", "INDEP_READS",
                                     "COLL_READS", "SPLIT_READS", "NB_READS");
    file->calls[DARSHAN_WRITE] |= SUM(values, "POSIX_WRITES", "POSIX_FWRITES", "INDEP_WRITES",
                                      "COLL_WRITES", "SPLIT_WRITES", "NB_WRITES");
}

void legacy_tally_classify(const struct legacy_tally *tally, struct tally_line lines[TALLY_CLASSES])
{
    memset(lines, 0, TALLY_CLASSES * sizeof(*lines));
    WEIR_EACH (file, &tally->common.files) {
        int64_t size = max64(file->top_offset, file->size_at_open);
        int use = (file->calls[DARSHAN_READ] != 0) + 2 * (file->calls[DARSHAN_WRITE] != 0);

        tally_line_add(&lines[TALLY_TOTAL], size, size);
        if (use > 0)
            tally_line_add(&lines[TALLY_TOTAL + use], size, size);
        tally_line_add(&lines[file->users == 1 ? TALLY_UNIQUE : TALLY_SHARED], size, size);
    }
}
