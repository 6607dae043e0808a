#include "logs/read/grouping.h"

#include <math.h>
#include <pthread.h>

#include "logs/file_group.h"

enum {
    MOST_GROUPS = 8
};

/* Files of different ranks are served side by side, so their times do not add up in full. */
struct gathered_group {
    struct file_group group;
    double longest_seconds, longest_posix_seconds;
};

static struct {
    int syncs, views, ended; /* the last is followed by that of writes */
} at;

static void find_fields(void)
{
    const struct darshan_module *mpiio = darshan_module(DARSHAN_MPIIO);

    at.syncs = darshan_field_index(mpiio, "SYNCS");
    at.views = darshan_field_index(mpiio, "VIEWS");
    at.ended = darshan_field_index(mpiio, "F_READ_END_TIMESTAMP");
}

/* An open or a close mostly waits for the other ranks. */
static double transfer_share(const struct darshan_record *record)
{
    const struct darshan_roles *roles = &darshan_module(DARSHAN_MPIIO)->roles;
    double seconds = record->values[roles->time[0]].real + record->values[roles->time[1]].real;

    return seconds > 0 ? seconds / (seconds + fmax(record->values[roles->meta_time].real, 0)) : 0;
}

void grouping_add(struct digest *digest, const struct darshan_record *record, double seconds)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct grouping *grouping = &digest->grouping;
    const struct mpiio_counts counts[2] = { digest_mpiio_counts(record, 0),
                                            digest_mpiio_counts(record, 1) };

    if (counts[DARSHAN_READ].bytes == 0 && counts[DARSHAN_WRITE].bytes == 0)
        return;
    int64_t position = weir_index_add(&grouping->file_index, record->id);

    pthread_once(&once, find_fields);
    if (position == grouping->files.count)
        *weir_push(&grouping->files) = (struct mpiio_file){ .id = record->id, .group = -1 };
    struct mpiio_file *file = &grouping->files.at[position];

    digest_sum(&file->ranks, record->rank == DARSHAN_ALL_RANKS ? digest->run->nprocs : 1);
    digest_sum(&file->syncs, digest_count(record, at.syncs));
    digest_sum(&file->views, digest_count(record, at.views));
    file->seconds = fmax(file->seconds, seconds * transfer_share(record));
    for (int way = 0; way < 2; way++) {
        digest_sum(&file->bytes[way], counts[way].bytes);
        digest_sum(&file->independent_calls[way],
                   counts[way].independent + counts[way].nonblocking);
        digest_sum(&file->collective_calls[way], counts[way].collective);
        file->ended[way] = fmax(file->ended[way], record->values[at.ended + way].real);
    }
}

bool grouping_wants_name(const struct digest *digest, uint64_t id)
{
    const struct grouping *grouping = &digest->grouping;
    int64_t position = grouping->files.count > 0 ? weir_index_find(&grouping->file_index, id) : -1;

    return position >= 0 && grouping->files.at[position].group < 0;
}

static int64_t group_with_key(struct grouping *grouping, uint64_t key)
{
    int64_t position = weir_index_add(&grouping->group_index, key);

    if (position == grouping->groups.count)
        weir_push(&grouping->groups)->group.stripes = RUN_UNKNOWN;
    return position;
}

static void keep_name(char **kept, const char *name)
{
    free(*kept);
    *kept = weir_copy(name);
}

void grouping_name(struct digest *digest, uint64_t id, const char *name,
                   const struct darshan_mount *mount)
{
    struct grouping *grouping = &digest->grouping;
    struct mpiio_file *file = &grouping->files.at[weir_index_find(&grouping->file_index, id)];
    char *shown = run_text(name, -1), *pattern = file_group_pattern(shown);

    file->group = group_with_key(grouping, weir_hash_text(1, pattern));

    struct file_group *group = &grouping->groups.at[file->group].group;

    if (!group->pattern) {
        group->pattern = weir_copy(pattern);
        group->mount = mount ? run_text(mount->point, -1) : NULL;
        group->fs_type = mount ? run_text(mount->type, -1) : NULL;
    }
    if (!group->first_name || strcmp(shown, group->first_name) < 0)
        keep_name(&group->first_name, shown);
    if (!group->last_name || strcmp(shown, group->last_name) > 0)
        keep_name(&group->last_name, shown);
    free(pattern);
    free(shown);
}

static void add_beneath(struct gathered_group *gathered, const struct digest_file *file,
                        double weight)
{
    struct file_group *group = &gathered->group;

    for (int way = 0; way < 2; way++) {
        digest_sum(&group->posix_bytes[way], file->storage.bytes[way]);
        digest_sum(&group->posix_calls[way], file->storage.calls[way]);
    }
    group->size = max64(group->size, digest_file_size(file));
    if (file->stripes > 0)
        group->stripes = max64(group->stripes, file->stripes);
    group->posix_seconds += weight * file->slowest_seconds;
    gathered->longest_posix_seconds = fmax(gathered->longest_posix_seconds, file->slowest_seconds);
}

static void add_file(const struct digest *digest, struct gathered_group *gathered,
                     const struct mpiio_file *file)
{
    const struct digest_file *beneath = digest_file(digest, file->id);
    struct file_group *group = &gathered->group;
    double weight = fmin((double)file->ranks / (double)digest->run->nprocs, 1);

    group->files++;
    group->shared_files += file->ranks > 1;
    group->ranks = max64(group->ranks, file->ranks);
    digest_sum(&group->syncs, file->syncs);
    digest_sum(&group->views, file->views);
    for (int way = 0; way < 2; way++) {
        digest_sum(&group->bytes[way], file->bytes[way]);
        digest_sum(&group->independent_calls[way], file->independent_calls[way]);
        digest_sum(&group->collective_calls[way], file->collective_calls[way]);
    }
    if (file->ended[DARSHAN_READ] > file->ended[DARSHAN_WRITE])
        digest_sum(&group->bytes_read_back, min64(file->bytes[0], file->bytes[1]));
    group->seconds += weight * file->seconds;
    gathered->longest_seconds = fmax(gathered->longest_seconds, file->seconds);
    if (beneath)
        add_beneath(gathered, beneath, weight);
    /* No offsets are known of what went past POSIX. */
    for (int way = 0; way < 2; way++)
        if (digest->run->sides[way].unseen_bytes > 0)
            group->size = max64(group->size, file->bytes[way]);
}

static int by_cost(const void *a, const void *b)
{
    const struct gathered_group *x = a, *y = b;

    return weir_order(y->group.seconds, x->group.seconds);
}

void grouping_finish(struct digest *digest)
{
    struct grouping *grouping = &digest->grouping;
    struct run *run = digest->run;
    size_t length;

    if (grouping->files.count == 0)
        return;
    WEIR_EACH (file, &grouping->files) {
        int64_t position = file->group >= 0 ? file->group : group_with_key(grouping, 0);

        add_file(digest, &grouping->groups.at[position], file);
    }
    WEIR_EACH (gathered, &grouping->groups) {
        struct file_group *group = &gathered->group;

        group->seconds = fmax(group->seconds, gathered->longest_seconds);
        group->posix_seconds = fmax(group->posix_seconds, gathered->longest_posix_seconds);
    }
    weir_sort(&grouping->groups, by_cost);

    FILE *out = weir_need(open_memstream(&run->packed_groups, &length));

    for (int64_t i = 0; i < min64(grouping->groups.count, MOST_GROUPS); i++)
        packed_put(out, file_group_columns, &grouping->groups.at[i].group, 6);
    weir_need(fclose(out) == 0 ? run->packed_groups : NULL);
}

void grouping_release(struct digest *digest)
{
    struct grouping *grouping = &digest->grouping;

    WEIR_EACH (gathered, &grouping->groups)
        table_free_texts(file_group_columns, &gathered->group);
    free(grouping->groups.at);
    free(grouping->files.at);
    free(grouping->group_index.slots);
    free(grouping->file_index.slots);
}
