#include "logs/read/summary.h"

#include <math.h>
#include <stdio.h>

#include "common/units.h"
#include "darshan/legacy.h"
#include "darshan/records.h"
#include "darshan/text.h"
#include "darshan/total.h"
#include "logs/read/activity.h"
#include "logs/read/grouping.h"
#include "logs/read/placement.h"
#include "logs/read/unseen.h"

enum {
    STORED_NAME_BYTES = 12, /* an id, which does not shrink, and what is new in the name */
    MOST_FILES_EXPECTED = 1 << 18
};

struct summariser {
    struct region *region;
    struct darshan_log log;
    struct darshan_legacy legacy;
    struct darshan_text text;
    struct timeline *timeline;
    bool is_mapped;
};

/* What is wrong with a log, as lists for people. Each is NULL while it is empty. */
struct flaws {
    char *damage, *partial;
    char *cut; /* modules that ran out of room, and that the run's figures do not rest on */
    char *untimed;
    char *newer; /* modules of an unknown version that a summary can do without */
    /* Tells apart the logs of processes that did the same in the same second. */
    double summed_seconds[2];
};

struct summariser *summariser_create(void)
{
    struct summariser *summariser = weir_new(struct summariser, 1);

    summariser->region = region_create();
    return summariser;
}

void summariser_draw_into(struct summariser *summariser, struct timeline *timeline)
{
    summariser->timeline = timeline;
}

void summariser_destroy(struct summariser *summariser)
{
    region_destroy(summariser->region);
    free(summariser);
}

static void add_to_list(char **list, const char *separator, const char *item)
{
    char *longer = *list ? weir_print("%s%s%s", *list, separator, item) : weir_copy(item);

    free(*list);
    *list = longer;
}

static void note_damage(struct flaws *flaws, const char *part, const char *cause)
{
    if (!cause)
        return;
    char *item = weir_print("%s: %s", part, cause);

    add_to_list(&flaws->damage, "; ", item);
    free(item);
}

/* DFS passes through DAOS, so only one of the two counts. */
static bool is_digested(enum darshan_module_id id, bool has_daos)
{
    return darshan_module(id)->has_totals && !(id == DARSHAN_DFS && has_daos);
}

/* The first versions of these modules have no timers. */
static bool is_timed_library(const struct darshan_log *log, enum darshan_module_id id)
{
    const struct darshan_module *module = darshan_module(id);

    return activity_layer(id) == LAYER_LIBRARY &&
           module->fields[module->roles.meta_time].since <= (int)log->modules[id].version;
}

static void note_partial(struct flaws *flaws, enum darshan_module_id id)
{
    add_to_list(darshan_module(id)->has_totals ? &flaws->partial : &flaws->cut, ", ",
                darshan_module(id)->name);
}

static void add_record(struct digest *digest, struct flaws *flaws, enum darshan_module_id id,
                       const struct darshan_record *record)
{
    const struct darshan_roles *roles = &darshan_module(id)->roles;
    double seconds = digest_add(digest, id, record);

    if (id == DARSHAN_MPIIO)
        grouping_add(digest, record, seconds);
    for (int way = 0; way < 2 && activity_layer(id) == LAYER_STORAGE; way++)
        flaws->summed_seconds[way] += record->values[roles->time[way]].real;
}

static void release(struct digest *digest)
{
    grouping_release(digest);
    digest_release(digest);
}

/* After the names and layouts, if there are any. Without an account, the totals are judged. */
static void conclude(struct digest *digest, struct account *account, struct flaws *flaws)
{
    const struct timing *timing = &digest->timing;

    unseen_add(digest);
    grouping_finish(digest);
    if (account)
        account_close(account);
    else
        causes_judge_totals(digest->run, NULL);
    if (timing->faults > 0)
        flaws->untimed =
            weir_print("the times of %lld record%s left out: %s", (long long)timing->faults,
                       timing->faults == 1 ? " are" : "s are", timing->first_fault);
    release(digest);
}

/* Returns the first module that turns out to be damaged, or DARSHAN_MODULES. */
static enum darshan_module_id digest_modules(const struct darshan_log *log, struct digest *digest,
                                             struct flaws *flaws, const bool *left_out)
{
    struct darshan_records records;

    for (enum darshan_module_id id = 0; id < DARSHAN_MODULES; id++) {
        if (left_out[id] ||
            !(is_digested(id, !left_out[DARSHAN_DAOS]) || is_timed_library(log, id)))
            continue;
        darshan_records_start(&records, log, id);
        while (darshan_records_next(&records)) {
            weir_index_prefetch(&digest->file_index, records.coming_id);
            add_record(digest, flaws, id, &records.record);
        }
        if (region_damage(log->region))
            return id;
    }
    return DARSHAN_MODULES;
}

static int read_binary(struct summariser *s, struct darshan_bytes bytes, struct run *run,
                       struct flaws *flaws, struct weir_error *err)
{
    const struct darshan_log *log = &s->log;
    bool left_out[DARSHAN_MODULES];
    struct digest digest;
    int rc = darshan_open(&s->log, bytes, s->region, err);

    if (rc < 0)
        return rc;
    for (int id = 0; id < DARSHAN_MODULES; id++) {
        const char *name = darshan_module(id)->name;

        left_out[id] = log->modules[id].size == 0 || darshan_module_fault(log, id);
        if (darshan_module_is_newer(log, id) && !darshan_module(id)->has_totals)
            add_to_list(&flaws->newer, ", ", name);
        else
            note_damage(flaws, name, darshan_module_fault(log, id));
        if (log->modules[id].size > 0)
            add_to_list(&run->modules, ",", name);
        if (log->modules[id].partial)
            note_partial(flaws, id);
    }
    run->posix_partial = log->modules[DARSHAN_POSIX].partial;
    for (enum darshan_module_id damaged;; release(&digest)) {
        digest_start(&digest, run, &log->job);
        digest_expect(&digest,
                      min64((int64_t)(log->names.size / STORED_NAME_BYTES), MOST_FILES_EXPECTED));
        if ((damaged = digest_modules(log, &digest, flaws, left_out)) == DARSHAN_MODULES)
            break;
        note_damage(flaws, darshan_module(damaged)->name, region_damage(log->region));
        left_out[damaged] = true;
    }
    digest_finish(&digest);
    if (!left_out[DARSHAN_LUSTRE])
        note_damage(flaws, "LUSTRE", placement_read_layouts(log, &digest));
    struct account *account = account_settle(&digest);

    note_damage(flaws, "the file names", placement_read_names(log, &digest, account));
    if (s->timeline)
        timeline_add_log(s->timeline, log, &digest, s->is_mapped);
    conclude(&digest, account, flaws);
    return 0;
}

static void add_legacy_record(struct digest *digest, struct flaws *flaws,
                              const struct darshan_record *old)
{
    struct darshan_record record;

    for (enum darshan_module_id id = DARSHAN_POSIX; id <= DARSHAN_MPIIO; id++) {
        darshan_legacy_convert(old, id, &record);
        /* Every file has both parts. */
        if (id == DARSHAN_POSIX ||
            darshan_record_seconds(&darshan_module(id)->roles, &record) != 0 ||
            digest_mpiio_counts(&record, 0).bytes + digest_mpiio_counts(&record, 1).bytes > 0)
            add_record(digest, flaws, id, &record);
    }
}

static struct run_mount totals_of(const struct run *run)
{
    return (struct run_mount){ .bytes = run->sides[0].bytes + run->sides[1].bytes,
                               .calls = run->sides[0].calls + run->sides[1].calls };
}

/* A record has only the end of its file's name. This reads the log anew. */
static void name_legacy_files(struct darshan_legacy *log, struct darshan_bytes bytes,
                              struct account *account)
{
    char name[sizeof(log->name_end) + 4];

    if (darshan_legacy_open(log, bytes, NULL) < 0)
        return;
    while (darshan_legacy_next(log))
        account_name(
            account, log->record.id, name,
            snprintf(name, sizeof(name), "...%.*s", (int)sizeof(log->name_end), log->name_end));
}

static int read_legacy(struct darshan_legacy *log, struct darshan_bytes bytes, struct run *run,
                       struct flaws *flaws, struct weir_error *err)
{
    int opens_at = darshan_field_index(darshan_module(DARSHAN_LEGACY), "POSIX_OPENS");
    struct digest digest;
    int rc = darshan_legacy_open(log, bytes, err);

    if (rc < 0)
        return rc;
    struct run_mount *mounts = weir_new(struct run_mount, log->job.mount_count);

    digest_start(&digest, run, &log->job);
    while (darshan_legacy_next(log)) {
        struct run_mount before = totals_of(run);

        add_legacy_record(&digest, flaws, &log->record);
        if (log->mount) {
            struct run_mount *sum = &mounts[log->mount - log->job.mounts];

            digest_sum(&sum->bytes, totals_of(run).bytes - before.bytes);
            digest_sum(&sum->calls, totals_of(run).calls - before.calls);
            digest_sum(&sum->meta_calls, digest_count(&log->record, opens_at));
        }
    }
    note_damage(flaws, "the records", log->damage);
    digest_finish(&digest);
    placement_set_mounts(&digest, mounts);
    struct account *account = account_settle(&digest);

    name_legacy_files(log, bytes, account);
    conclude(&digest, account, flaws);
    free(mounts);
    return 0;
}

static void add_totals(struct digest *digest, struct flaws *flaws, enum darshan_module_id id,
                       struct text_module *module)
{
    const struct darshan_roles *roles = &darshan_module(id)->roles;

    /* What the totals say of the slowest rank holds only for a single file. */
    module->totals.rank = DARSHAN_ALL_RANKS;
    module->totals.values[roles->slowest_time].real = module->slowest_seconds;
    module->totals.values[roles->slowest_rank].number = -1;
    module->totals.values[roles->slowest_rank + 1].number = 0;
    digest->run->mean_times |= module->slowest_seconds < 0 && digest->run->nprocs > 1;
    if (id == DARSHAN_LEGACY)
        add_legacy_record(digest, flaws, &module->totals);
    else
        add_record(digest, flaws, id, &module->totals);
}

static int read_text(struct darshan_text *text, struct darshan_bytes bytes, struct run *run,
                     struct flaws *flaws, struct weir_error *err)
{
    struct digest digest;
    int rc = darshan_text_read(text, bytes, err);

    if (rc < 0)
        return rc;
    digest_start(&digest, run, &text->job);
    run->from_text = true;
    run->posix_partial = text->modules[DARSHAN_POSIX].partial;
    for (int id = 0; id <= DARSHAN_LEGACY; id++) {
        struct text_module *module = &text->modules[id];
        const char *name = darshan_module(id)->name;

        if (module->listed)
            add_to_list(&run->modules, ",", name);
        if (module->partial)
            note_partial(flaws, id);
        if (!is_digested(id, text->modules[DARSHAN_DAOS].timed))
            continue;
        if (module->timed)
            add_totals(&digest, flaws, id, module);
        else if (module->fields_seen > 0 ||
                 (module->listed && (text->has_records || !flaws->partial)))
            note_damage(flaws, name,
                        text->has_records ? "the text has no totals; make it with --total"
                                          : "the text ends before its totals do");
    }
    if (flaws->partial && !flaws->damage && digest.files.count == 0)
        note_damage(flaws, flaws->partial,
                    "the text has no totals; make it with --show-incomplete");
    digest_finish(&digest);
    run->files = RUN_UNKNOWN;
    run->costliest_seconds = NAN;
    for (int way = 0; way < 2; way++) {
        struct run_side *side = &run->sides[way];

        side->shared_files = RUN_UNKNOWN;
        side->repeated_bytes = side->shared_small_calls = RUN_UNKNOWN;
    }
    conclude(&digest, NULL, flaws);
    for (int way = 0; way < 2; way++)
        run->sides[way].shared_files = run->sides[way].unique_files = RUN_UNKNOWN;
    return 0;
}

/* The same for a log, its converted copies and its text. */
static int64_t fingerprint_of(const struct run *run, const struct flaws *flaws)
{
    char text[256];
    int length = snprintf(text, sizeof(text), "%lld %lld %lld %lld %lld", (long long)run->uid,
                          (long long)run->jobid, (long long)run->start, (long long)run->end,
                          (long long)run->nprocs);

    /* Text has each module's timers to the microsecond, so POSIX's are rounded apart. */
    for (int way = 0; way < 2; way++) {
        double posix = run->sides[way].posix_summed_seconds;

        length +=
            snprintf(text + length, sizeof(text) - length, " %lld %.9g %.9g",
                     (long long)(run->sides[way].bytes - run->sides[way].added_bytes),
                     rint(posix * 1e6), rint((flaws->summed_seconds[way] - posix) * 1e6) + 0.0);
    }
    return (int64_t)(weir_hash_text(run->command_hash, text) >> 1);
}

static void judge(struct run *run, struct flaws *flaws)
{
    bool moved_bytes = run->sides[0].bytes > 0 || run->sides[1].bytes > 0;

    if (flaws->damage)
        run_set_status(run, STATUS_DAMAGED, weir_copy(flaws->damage));
    else if (run->end == RUN_UNKNOWN)
        run_set_status(run, STATUS_PARTIAL,
                       weir_copy("it has no end, like the working file of a job that was killed"));
    else if (flaws->partial)
        run_set_status(run, STATUS_PARTIAL,
                       weir_print("Darshan ran out of room for %s, so the counts are lower bounds",
                                  flaws->partial));
    else if (!moved_bytes)
        run_set_status(run, STATUS_NO_IO, weir_copy("it read and wrote no bytes"));
    else if (run->bad_timers)
        run_set_status(run, STATUS_USED, weir_print("its times are left out: %s", run->bad_timers));
    else if (flaws->untimed)
        run_set_status(run, STATUS_USED, weir_copy(flaws->untimed));
    else if (flaws->cut)
        run_set_status(
            run, STATUS_USED,
            weir_print("Darshan ran out of room for %s only, so the counts are whole", flaws->cut));
    else
        run_set_status(run, STATUS_USED,
                       flaws->newer ? weir_print("a newer Weir may read its %s", flaws->newer)
                                    : NULL);
    if (!flaws->damage && moved_bytes)
        run->fingerprint = fingerprint_of(run, flaws);
}

static void mention_unfinished(struct run *run, const struct input *input)
{
    static const char unfinished[] = "an unfinished log (.darshan_partial)";

    if (input->form == DARSHAN_FORM_UNFINISHED)
        run_set_status(run, STATUS_DAMAGED,
                       weir_print("it is empty or has no header, like %s", unfinished));
    else if (strstr(run->file, ".darshan_partial") && !run->app)
        run_set_status(run, STATUS_DAMAGED, weir_print("%s: %s", unfinished, run->reason));
    else if (strstr(run->file, ".darshan_partial") && strcmp(run->status, STATUS_DAMAGED) == 0)
        run_set_status(run, STATUS_DAMAGED, weir_print("%s; %s", unfinished, run->reason));
}

void summarise(struct summariser *s, const struct input *input, struct run *run)
{
    struct flaws flaws = { 0 };
    struct weir_error err;
    int rc = 1;

    run_init(run, input->path);
    s->is_mapped = input->is_mapped;
    note_damage(&flaws, "unpacking", input->damage);
    if (input->form == DARSHAN_FORM_BINARY)
        rc = read_binary(s, input->bytes, run, &flaws, &err);
    else if (input->form == DARSHAN_FORM_LEGACY)
        rc = read_legacy(&s->legacy, input->bytes, run, &flaws, &err);
    else if (input->form == DARSHAN_FORM_TEXT)
        rc = read_text(&s->text, input->bytes, run, &flaws, &err);

    if (rc == 0)
        judge(run, &flaws);
    else if (rc < 0 || flaws.damage)
        run_set_status(run, STATUS_DAMAGED, weir_copy(flaws.damage ? flaws.damage : err.text));
    else
        run_set_status(run, STATUS_NOT_LOG,
                       weir_copy("it is no Darshan log, darshan-parser text or archive of them; "
                                 "text must be UTF-8"));
    mention_unfinished(run, input);
    free(flaws.damage);
    free(flaws.partial);
    free(flaws.cut);
    free(flaws.untimed);
    free(flaws.newer);
}
