#include "logs/read/account.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "chart/format.h"
#include "logs/analysis/grain.h"

enum {
    COSTLIEST_FILES = 5,
    MOST_ROWS = COSTLIEST_FILES + FINDING_KINDS,
    MOST_NAMES = MOST_ROWS + (FINDING_NAMED_FILES + 2) * FINDING_KINDS + 1
};

/* One rank's time on a file in one layer, with that of the records that all ranks share. */
struct clock {
    double parts[TIME_PARTS], seconds, shared_seconds;
    int64_t rank, ranks;
    struct load load; /* of the ranks on this file */
};

struct rank_sum {
    double seconds, bytes, meta_seconds;
};

struct account {
    struct digest *digest;
    struct run *run;
    struct rank_sum *totals, *scratch; /* by the ranks' slots */
    int64_t critical;                  /* its slot, or -1 */
    struct load load;                  /* its transfers, on the files that not all share */
    double critical_seconds, scale;
    struct diagnosis diagnosis;
    int64_t rows[MOST_ROWS];
    int row_count;
    int64_t narrow;
    struct wanted_name {
        uint64_t id;
        char *text;
    } names[MOST_NAMES];
    int name_count;
    uint64_t name_filter;
};

#define EACH_USE(use, digest, file)                                                                \
    for (const struct digest_use *(use) = digest_use_at(digest, (file)->last_use); (use);          \
         (use) = digest_use_at(digest, (use)->previous))

static double seconds_of(const struct digest_use *use)
{
    return (double)use->seconds[0] + use->seconds[1] + use->seconds[TIME_META];
}

/* -1 if only shared records have that layer. */
static int64_t slowest_slot(const struct account *a, const struct digest_file *file,
                            enum layer layer, double *seconds)
{
    int64_t slowest = -1;
    double shared = 0, most = 0;

    EACH_USE (use, a->digest, file) {
        if (use->layer != layer)
            continue;
        if (use->slot < 0) {
            shared += seconds_of(use);
        } else if ((a->scratch[use->slot].seconds += seconds_of(use)) >= most) {
            most = a->scratch[use->slot].seconds;
            slowest = use->slot;
        }
    }
    EACH_USE (use, a->digest, file)
        if (use->slot >= 0)
            a->scratch[use->slot].seconds = 0;
    *seconds = shared + most;
    return slowest;
}

/* A higher layer with less time has missed some, as it does that of nonblocking calls. */
static void choose_layer(struct account *a, struct digest_file *file)
{
    const struct digest_use *last = digest_use_at(a->digest, file->last_use);

    if (last && !last->previous) {
        file->own_seconds = seconds_of(last);
        file->top = last->layer;
        return;
    }
    for (enum layer layer = 0; layer < (file->upper ? LAYERS : 1); layer++) {
        double seconds;

        slowest_slot(a, file, layer, &seconds);
        if (seconds > 0 && seconds >= 0.99 * file->own_seconds) {
            file->own_seconds = seconds;
            file->top = layer;
        }
    }
}

static double add_to_totals(struct account *a, const struct digest_file *file)
{
    double shared = 0;

    EACH_USE (use, a->digest, file) {
        if (use->layer != file->top)
            continue;
        if (use->slot < 0) {
            shared += seconds_of(use);
        } else {
            a->totals[use->slot].seconds += seconds_of(use);
            a->totals[use->slot].bytes += use->bytes;
            a->totals[use->slot].meta_seconds += use->seconds[TIME_META];
        }
    }
    return shared;
}

static void find_critical_rank(struct account *a)
{
    struct load *load = &a->load;

    *load = (struct load){ .ranks = a->run->nprocs };
    for (int64_t slot = 0; slot < a->digest->timing.ranks.count; slot++) {
        const struct rank_sum *sum = &a->totals[slot];

        load->mean_seconds += (sum->seconds - sum->meta_seconds) / (double)load->ranks;
        load->all_bytes += sum->bytes;
        load->squared_bytes += sum->bytes * sum->bytes;
        if (sum->seconds > a->critical_seconds) {
            a->critical_seconds = sum->seconds;
            load->seconds = sum->seconds - sum->meta_seconds;
            load->bytes = sum->bytes;
            a->critical = slot;
        }
    }
}

static struct clock clock_of(const struct account *a, const struct digest_file *file,
                             enum layer layer, int64_t slot)
{
    struct clock clock = { .rank = -1 };
    double longest = -1, mine = 0, everyones = 0;
    int64_t records = 0;

    EACH_USE (use, a->digest, file) {
        if (use->layer != layer)
            continue;
        const struct shared_use *shared =
            use->slot < 0 ? &a->digest->shared_uses.at[-1 - use->slot] : NULL;

        clock.load.all_bytes += shared ? shared->all_bytes : use->bytes;
        clock.load.squared_bytes +=
            shared ? shared->squared_bytes : (double)use->bytes * use->bytes;
        everyones += shared ? shared->summed_seconds : seconds_of(use);
        /* A rank may have several records. */
        records += !shared && a->scratch[use->slot].bytes++ == 0;
        clock.ranks = shared ? a->run->nprocs : clock.ranks;
        if (!shared && use->slot != slot)
            continue;
        for (int part = 0; part < TIME_PARTS; part++)
            clock.parts[part] += use->seconds[part];
        *(shared ? &clock.shared_seconds : &mine) += seconds_of(use);
        clock.load.bytes += use->bytes;
        if (seconds_of(use) > longest) {
            longest = seconds_of(use);
            clock.rank = shared ? shared->slowest_rank : a->digest->timing.ranks.at[slot].rank;
        }
    }
    EACH_USE (use, a->digest, file)
        if (use->slot >= 0)
            a->scratch[use->slot].bytes = 0;
    clock.load.ranks = clock.ranks = max64(clock.ranks, records);
    clock.load.seconds = clock.seconds = clock.shared_seconds + mine;
    clock.load.mean_seconds = everyones / (double)max64(clock.ranks, 1);
    return clock;
}

static struct clock slowest_clock(const struct account *a, const struct digest_file *file,
                                  enum layer layer)
{
    double seconds;

    return clock_of(a, file, layer, slowest_slot(a, file, layer, &seconds));
}

/* Beneath a higher layer it is the slowest rank that counts, which is an aggregator if there are
 * any. */
static struct file_evidence evidence_of(const struct account *a, const struct digest_file *file,
                                        const struct clock *top)
{
    const struct clock storage =
        file->top == LAYER_STORAGE ? *top : slowest_clock(a, file, LAYER_STORAGE);
    const struct clock mpiio =
        file->top == LAYER_MPIIO ? *top : slowest_clock(a, file, LAYER_MPIIO);
    struct file_evidence f = { file - a->digest->files.at,
                               file->top,
                               .rank = top->rank,
                               .ranks = max64(top->ranks, max64(storage.ranks, mpiio.ranks)),
                               .seconds = top->seconds * a->scale,
                               .own_seconds = file->own_seconds,
                               .mpiio_seconds = mpiio.seconds,
                               .mpiio_meta_seconds = mpiio.parts[TIME_META],
                               .size = digest_file_size(file),
                               .stripes = file->stripes,
                               .is_on_slow_target = file->is_on_slow_target,
                               .is_on_network = a->digest->has_network,
                               .load = top->load };

    memcpy(f.storage_seconds, storage.parts, sizeof(storage.parts));
    f.layers[LAYER_STORAGE] = file->stored ? &file->storage : NULL;
    if (file->upper) {
        f.layers[LAYER_MPIIO] = mpiio.ranks > 0 ? &file->upper->layers[0] : NULL;
        f.layers[LAYER_LIBRARY] = &file->upper->layers[1];
        f.library = file->upper->library;
    }
    /* A file of one rank's own is set against the other ranks' files. */
    if (f.ranks == 1 && top->shared_seconds == 0 && a->critical >= 0 &&
        top->rank == a->digest->timing.ranks.at[a->critical].rank)
        f.load = a->load;
    return f;
}

static bool is_waited_for(const struct account *a, const struct digest_file *file)
{
    EACH_USE (use, a->digest, file)
        if (use->layer == file->top && (use->slot < 0 || use->slot == a->critical))
            return !file->is_beneath;
    return false;
}

static void note_width(struct account *a, const struct file_evidence *f)
{
    struct run *run = a->run;
    int64_t wanted = causes_wanted_stripes(f);

    if (!wanted)
        return;
    if (isnan(run->narrow_seconds) || f->size > run->narrow_bytes) {
        run->narrow_stripes = f->stripes;
        run->narrow_bytes = f->size;
        a->narrow = f->key;
    }
    run->narrow_seconds =
        fmax(run->narrow_seconds, 0) + f->seconds * (1 - (double)f->stripes / (double)wanted);
}

static void rank_file(struct account *a, int64_t key)
{
    const struct digest_file *files = a->digest->files.at;
    int place = a->row_count;

    for (; place > 0 && files[key].own_seconds > files[a->rows[place - 1]].own_seconds; place--)
        a->rows[place] = a->rows[place - 1];
    a->rows[place] = key;
    a->row_count += a->row_count < COSTLIEST_FILES;
}

/* A costly file of another rank is worth a word where it has the same trouble. */
static void mention_other_ranks(struct account *a)
{
    struct diagnosis others = { 0 };

    for (int i = 0; i < a->row_count; i++) {
        const struct digest_file *file = &a->digest->files.at[a->rows[i]];

        if (!is_waited_for(a, file) && !file->is_beneath) {
            const struct clock clock = slowest_clock(a, file, file->top);
            const struct file_evidence f = evidence_of(a, file, &clock);

            causes_judge_file(&others, a->run, &f);
        }
    }
    for (int kind = 0; kind < FINDING_KINDS; kind++) {
        struct tallied_cause *own = &a->diagnosis.of[kind];
        const struct tallied_cause *other = &others.of[kind];
        char *evidence = own->finding.evidence;

        if (!evidence || other->costliest[0].seconds <= 1.5 * own->costliest[0].seconds ||
            other->costliest[0].seconds < own->finding.seconds / 4)
            continue;
        own->finding.evidence = weir_print(
            "%s The last file named lost %s so too, perhaps at the same time: %s", evidence,
            CHART_TEXT(UNIT_SECONDS, other->costliest[0].seconds), other->finding.evidence);
        own->costliest[min64(own->finding.files, FINDING_NAMED_FILES - 1)] = other->costliest[0];
        free(evidence);
    }
    diagnosis_release(&others);
}

static double stored_bytes(const struct digest_file *file)
{
    return (double)file->storage.bytes[0] + (double)file->storage.bytes[1] -
           (double)file->storage.stream_bytes;
}

static void want_name(struct account *a, uint64_t id)
{
    a->names[a->name_count++].id = id;
    a->name_filter |= UINT64_C(1) << id % 64;
}

static void choose_names(struct account *a)
{
    const struct digest_file *files = a->digest->files.at;

    for (int kind = 0; kind < FINDING_KINDS; kind++) {
        const struct charged_file *costliest = a->diagnosis.of[kind].costliest;
        bool has_row = false;

        if (!diagnosis_shows(&a->diagnosis, kind, a->run))
            continue;
        for (int i = 0; i < FINDING_NAMED_FILES && costliest[i].seconds > 0; i++)
            want_name(a, files[costliest[i].key].id);
        if (files[costliest->key].upper)
            want_name(a, files[costliest->key].upper->dataset_id);
        for (int i = 0; i < a->row_count; i++)
            has_row |= a->rows[i] == costliest->key;
        if (!has_row)
            a->rows[a->row_count++] = costliest->key;
    }
    for (int i = 0; i < a->row_count; i++)
        want_name(a, files[a->rows[i]].id);
    if (a->narrow >= 0)
        want_name(a, files[a->narrow].id);
}

/* MPI-IO's file may reach storage under other names, as subfiles and DAOS objects do. If the files
 * that only storage has can hold its bytes, their time lies within its own. */
static void hide_files_beneath(struct account *a)
{
    double unpaired = 0, alone = 0;

    WEIR_EACH (file, &a->digest->files)
        if (file->upper && !file->stored)
            unpaired +=
                (double)file->upper->layers->bytes[0] + (double)file->upper->layers->bytes[1];
        else if (!file->upper)
            alone += stored_bytes(file);
    if (unpaired == 0 || alone < 0.9 * unpaired)
        return;
    WEIR_EACH (file, &a->digest->files)
        file->is_beneath =
            !file->upper && stored_bytes(file) >= 0.001 * unpaired && alone <= 2 * unpaired;
}

struct account *account_settle(struct digest *digest)
{
    struct account *a = weir_new(struct account, 1);
    struct run *run = digest->run;
    double waited = 0;

    *a = (struct account){ digest,
                           run,
                           weir_new(struct rank_sum, digest->timing.ranks.count),
                           weir_new(struct rank_sum, digest->timing.ranks.count),
                           -1,
                           .narrow = -1 };
    if (digest->uppers.count > 0 && !run->posix_partial)
        hide_files_beneath(a);
    WEIR_EACH (file, &digest->files) {
        choose_layer(a, file);
        waited += file->is_beneath ? 0 : add_to_totals(a, file);
        rank_file(a, file - digest->files.at);
    }
    find_critical_rank(a);
    waited += a->critical_seconds;
    /* More than the run's time has passed on different ranks or threads at once. */
    run->waited_seconds = fmin(waited, run->run_seconds);
    a->scale = waited > 0 ? run->waited_seconds / waited : 1;
    /* Threads that all wait at once, as on pipes, leave times that tell nothing. */
    bool is_timed = !isnan(run->io_seconds);

    run->waited_seconds = is_timed ? run->waited_seconds : NAN;
    WEIR_EACH (file, &digest->files)
        if (is_timed && is_waited_for(a, file)) {
            const struct clock clock = clock_of(a, file, file->top, a->critical);
            const struct file_evidence f = evidence_of(a, file, &clock);

            causes_judge_file(&a->diagnosis, run, &f);
            note_width(a, &f);
        }
    causes_conclude(&a->diagnosis, run);
    mention_other_ranks(a);
    choose_names(a);
    return a;
}

void account_name(struct account *a, uint64_t id, const char *name, int length)
{
    for (int i = 0; i < a->name_count && a->name_filter >> id % 64 & 1; i++)
        if (a->names[i].id == id && !a->names[i].text && length > 0)
            a->names[i].text = run_text(name, (int)min64(length, PATH_MAX));
}

static char *name_of(const struct account *a, uint64_t id)
{
    for (int i = 0; i < a->name_count; i++)
        if (a->names[i].id == id)
            return a->names[i].text;
    return NULL;
}

static struct run_file row_of(const struct account *a, const struct digest_file *file)
{
    const struct activity *storage = &file->storage,
                          *mpiio = file->upper ? file->upper->layers : storage;
    const struct clock slowest = slowest_clock(a, file, file->top);
    int64_t size = digest_file_size(file);
    bool is_stream = 2 * storage->stream_bytes > storage->bytes[0] + storage->bytes[1];
    struct run_file row = {
        .name = name_of(a, file->id),
        .layer = file->upper && file->top == LAYER_LIBRARY ? file->upper->library
                 : file->top == LAYER_MPIIO                ? "MPI-IO"
                 : is_stream                               ? "STDIO"
                                                           : "POSIX",
        .seconds = file->own_seconds,
        .waited_seconds =
            file->is_beneath ? 0 : clock_of(a, file, file->top, a->critical).seconds * a->scale,
        .opens = file->stored ? storage->opens : mpiio->opens,
        .syncs = max64(storage->syncs, mpiio->syncs),
        .size = size > 0 ? size : RUN_UNKNOWN,
        .ranks = slowest.ranks,
        .slowest_rank = slowest.rank,
        .stripes = file->stripes > 0 ? file->stripes : RUN_UNKNOWN,
        .longest_call_seconds = (file->stored ? storage : mpiio)->longest.seconds,
    };

    for (int way = 0; way < 2; way++) {
        /* POSIX may have missed them. */
        const struct activity *seen = storage->bytes[way] < mpiio->bytes[way] / 2 ? mpiio : storage;

        row.bytes[way] = seen->bytes[way];
        row.calls[way] = seen->calls[way];
    }
    row.longest_call_seconds = row.longest_call_seconds > 0 ? row.longest_call_seconds : NAN;
    return row;
}

static char *pack_files(const struct account *a)
{
    char *text = NULL;
    size_t length;
    FILE *out = weir_need(open_memstream(&text, &length));

    for (int i = 0; i < a->row_count; i++) {
        struct run_file row = row_of(a, &a->digest->files.at[a->rows[i]]);

        row.place = i + 1;
        run_file_pack(out, row);
    }
    return weir_need(fclose(out) == 0 ? text : NULL);
}

static void name_finding(const struct account *a, struct tallied_cause *cause)
{
    const struct digest_file *files = a->digest->files.at, *first = &files[cause->costliest->key];
    const char *dataset =
        first->upper && first->upper->dataset_id ? name_of(a, first->upper->dataset_id) : NULL;
    struct finding *finding = &cause->finding;

    for (int i = 0; i < FINDING_NAMED_FILES && cause->costliest[i].seconds > 0; i++) {
        char *before = finding->names, *name = name_of(a, files[cause->costliest[i].key].id);

        if (!name || cause->costliest[i].seconds < cause->costliest[0].seconds / 50)
            continue;
        finding->names =
            before ? weir_print("%s" FINDING_NAME_SEPARATOR "%s", before, name) : weir_copy(name);
        free(before);
    }
    if (dataset)
        finding->dataset = weir_copy(strchr(dataset, ':') ? strrchr(dataset, ':') + 1 : dataset);
}

void account_close(struct account *a)
{
    struct run *run = a->run;
    const char *narrow = a->narrow >= 0 ? name_of(a, a->digest->files.at[a->narrow].id) : NULL;

    for (int kind = 0; kind < FINDING_KINDS; kind++)
        if (diagnosis_shows(&a->diagnosis, kind, run))
            name_finding(a, &a->diagnosis.of[kind]);
    run->packed_findings = diagnosis_pack(&a->diagnosis, run);
    run->packed_files = pack_files(a);
    run->narrow_file = narrow ? weir_copy(narrow) : NULL;
    for (int i = 0; i < a->name_count; i++)
        free(a->names[i].text);
    diagnosis_release(&a->diagnosis);
    free(a->totals);
    free(a->scratch);
    free(a);
}
