#include "darshan/tally.h"

#include "common/units.h"
#include "darshan/bytes.h"
#include "darshan/total.h"

struct tally_rank *tally_rank_of(struct darshan_tally *tally, int64_t rank)
{
    int64_t at = weir_index_add(&tally->rank_index, rank);

    if (at == tally->ranks.count)
        weir_push(&tally->ranks)->rank = rank;
    return &tally->ranks.at[at];
}

struct tally_file *tally_file_of(struct darshan_tally *tally, uint64_t id)
{
    int64_t at = weir_index_add(&tally->file_index, id);

    return at == tally->files.count ? weir_push(&tally->files) : &tally->files.at[at];
}

void darshan_tally_add(struct darshan_tally *tally, enum darshan_module_id id,
                       const struct darshan_record *record)
{
    const struct darshan_roles *roles = &darshan_module(id)->roles;
    const union darshan_value *values = record->values;
    struct tally_file *file = tally_file_of(tally, record->id);

    for (int way = 0; way < 2; way++) {
        int64_t bytes = values[roles->bytes[way]].number;
        int top_at = roles->top_offset[way];

        tally->bytes = wrapping_add(tally->bytes, bytes);
        file->bytes[way] = wrapping_add(file->bytes[way], bytes);
        file->top_offset = top_at < 0 ? -1 : max64(file->top_offset, values[top_at].number);
    }
    if (record->rank == DARSHAN_ALL_RANKS) {
        file->users = -1;
        tally->shared_seconds += values[roles->slowest_time].real;
        return;
    }
    struct tally_rank *rank = tally_rank_of(tally, record->rank);

    file->users++;
    rank->seconds += darshan_record_seconds(roles, record);
    rank->meta_seconds += values[roles->meta_time].real;
    rank->transfer_seconds += values[roles->time[0]].real + values[roles->time[1]].real;
}

void darshan_tally_release(struct darshan_tally *tally)
{
    free(tally->rank_index.slots);
    free(tally->file_index.slots);
    free(tally->ranks.at);
    free(tally->files.at);
}

struct tally_rank darshan_tally_slowest(const struct darshan_tally *tally)
{
    struct tally_rank slowest = { 0 };

    WEIR_EACH (rank, &tally->ranks)
        if (rank->seconds > slowest.seconds ||
            (rank->seconds == slowest.seconds && rank->rank < slowest.rank))
            slowest = *rank;
    return slowest;
}

void tally_line_add(struct tally_line *line, int64_t bytes, int64_t top_offset)
{
    line->top_offset = line->files++ ? max64(line->top_offset, top_offset) : top_offset;
    line->bytes = wrapping_add(line->bytes, bytes);
}

void darshan_tally_classify(const struct darshan_tally *tally,
                            struct tally_line lines[TALLY_CLASSES])
{
    struct tally_line by_some = { 0 };

    memset(lines, 0, TALLY_CLASSES * sizeof(*lines));
    WEIR_EACH (file, &tally->files) {
        int64_t bytes = wrapping_add(file->bytes[0], file->bytes[1]);
        int use = (file->bytes[DARSHAN_READ] > 0) + 2 * (file->bytes[DARSHAN_WRITE] > 0);

        tally_line_add(&lines[TALLY_TOTAL], bytes, file->top_offset);
        if (use > 0)
            tally_line_add(&lines[TALLY_TOTAL + use], bytes, file->top_offset);
        tally_line_add(file->users == 1    ? &lines[TALLY_UNIQUE]
                       : file->users == -1 ? &lines[TALLY_SHARED]
                                           : &by_some,
                       bytes, file->top_offset);
    }
    /* darshan-parser adds even the top offsets. */
    lines[TALLY_SHARED].files += by_some.files;
    lines[TALLY_SHARED].bytes = wrapping_add(lines[TALLY_SHARED].bytes, by_some.bytes);
    lines[TALLY_SHARED].top_offset =
        wrapping_add(lines[TALLY_SHARED].top_offset, by_some.top_offset);
}
