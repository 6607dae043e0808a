#include "logs/analysis/causes.h"

#include <inttypes.h>
#include <math.h>

#include "chart/format.h"
#include "common/memory.h"
#include "logs/analysis/grain.h"
#include "logs/analysis/stripes.h"

#define SECONDS(value) CHART_TEXT(UNIT_SECONDS, value)

#define SHORTEST_STALL_SECONDS 0.5
#define STALL_FACTOR 10.0
#define SLOWEST_USUAL_RATE (20.0 * MIB) /* of one process on a healthy file system */
#define SYNC_BYTES (8.0 * MIB)          /* what a sync costs, as GRAIN_CALL_BYTES */
#define BULK_BYTES (64.0 * MIB)

enum {
    FEWEST_CALLS = 16, /* on one file */
    FEWEST_SYNCS = 8,
    SEEKS_PER_OPEN = 16,
    FEWEST_RECURRING_STALLS = 8,
    MANY_FILES = 32,
    MANY_STREAM_CALLS = 100000
};

static const struct activity NOTHING;

struct split {
    struct diagnosis *diagnosis;
    const struct run *run;
    const struct file_evidence *f;
    const struct activity *storage, *mpiio;
    /* What is left: in the file system's calls, and above them. */
    double left[TIME_PARTS], above;
    struct finding *finding; /* to be described, or NULL */
};

struct phrase {
    char text[48];
};

/* Takes shares of the reads, the writes, the metadata calls and the time above them. True if the
 * finding must be described anew. */
static bool take(struct split *s, enum finding_kind kind, double reads, double writes, double meta,
                 double above)
{
    double *parts[] = { &s->left[0], &s->left[1], &s->left[TIME_META], &s->above };
    double shares[] = { reads, writes, meta, above }, seconds = 0;

    for (int i = 0; i < WEIR_COUNT_OF(parts); i++) {
        double part = shares[i] > 0 ? *parts[i] * fmin(shares[i], 1) : 0;

        *parts[i] -= part;
        seconds += part;
    }
    s->finding = diagnosis_charge(s->diagnosis, kind, s->f->key, seconds, s->f->own_seconds);
    if (s->finding) {
        s->finding->rank = s->f->rank;
        s->finding->ranks = s->f->ranks;
    }
    return s->finding;
}

#define SAY(s, ...) ((s)->finding->evidence = weir_print(__VA_ARGS__))
#define FIX(s, ...) ((s)->finding->fix = weir_print(__VA_ARGS__))

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static struct phrase rank_phrase(int64_t rank)
{
    struct phrase who = { "The slowest rank" };

    if (rank >= 0)
        snprintf(who.text, sizeof(who.text), "Rank %" PRId64, rank);
    return who;
}

static struct phrase counted(int64_t count, const char *noun)
{
    struct phrase phrase;

    snprintf(phrase.text, sizeof(phrase.text), "%.26s %s%s", CHART_COUNT(count), noun,
             count == 1 ? "" : "s");
    return phrase;
}

/* Whether one rank did nearly all of a file's I/O. */
static bool is_serial(const struct file_evidence *f)
{
    return f->ranks <= 1 || (f->load.all_bytes > 0 && f->load.bytes >= 0.9 * f->load.all_bytes);
}

static struct phrase subject(const struct file_evidence *f, bool serial)
{
    struct phrase who = rank_phrase(f->rank);

    if (f->is_all_files)
        strcpy(who.text, "The run");
    else if (!serial)
        snprintf(who.text, sizeof(who.text), "%.20s ranks", CHART_COUNT(f->ranks));
    return who;
}

static bool is_collective(const struct split *s)
{
    return 2 * (double)BOTH(s->mpiio->collective_calls) > (double)BOTH(s->mpiio->calls) ||
           (BOTH(s->mpiio->collective_calls) > 0 &&
            s->f->mpiio_seconds > 2 * BOTH(s->f->storage_seconds));
}

static void stall(struct split *s)
{
    const struct activity *a = s->storage;
    const struct longest_call *call = &a->longest;
    int way = call->way;
    double others = (double)(a->calls[way] - 1), size = (double)call->bytes;
    double mean_seconds = ratio(a->summed_seconds[way] - call->seconds, others);
    double usual = mean_seconds * fmax(1, ratio(size, ratio((double)a->bytes[way] - size, others)));

    usual = others > 0 ? usual : size / SLOWEST_USUAL_RATE;
    if (call->seconds < SHORTEST_STALL_SECONDS || call->seconds < STALL_FACTOR * usual ||
        size / call->seconds > SLOWEST_USUAL_RATE)
        return;
    /* The run did not wait for another rank's call, unless that was an aggregator. */
    if (s->f->top == LAYER_STORAGE && call->rank >= 0 && call->rank != s->f->rank)
        return;
    double share = ratio(call->seconds - usual, s->left[way]);

    if (!take(s, FINDING_STALL, way == DARSHAN_READ ? share : 0, way == DARSHAN_WRITE ? share : 0,
              0, 0))
        return;
    s->finding->rank = call->rank;
    struct phrase by = { "" };

    if (call->rank >= 0)
        snprintf(by.text, sizeof(by.text), " by rank %d", call->rank);
    SAY(s,
        others > 0 ? "One %s of %s%s took %s, where the others took %s on average."
                   : "One %s of %s%s took %s.",
        run_directions[way], CHART_SIZE(call->bytes), by.text, SECONDS(call->seconds),
        SECONDS(mean_seconds));
    FIX(s, "The code is not at fault. If it recurs, give the administrators the job's time and the "
           "file.");
}

static void within_library(struct split *s)
{
    const struct file_evidence *f = s->f;
    const struct activity *a = f->layers[LAYER_LIBRARY];

    if (f->top != LAYER_LIBRARY)
        return;
    double beneath =
        fmax(f->mpiio_seconds, BOTH(f->storage_seconds) + f->storage_seconds[TIME_META]);
    double within = f->seconds - beneath, calls = (double)BOTH(a->calls);

    if (within < 0.3 * f->seconds || !take(s, FINDING_DATASET, 0, 0, 0, ratio(within, s->above)))
        return;
    SAY(s,
        "%s spent %s of %s above the file's own calls, for %s accesses of %s on average to %s "
        "dataset%s.",
        f->library, SECONDS(within), SECONDS(f->seconds), CHART_COUNT(calls),
        CHART_SIZE(ratio((double)BOTH(a->bytes), calls)), CHART_COUNT(a->datasets),
        a->datasets == 1 ? "" : "s");
    if (a->opens > BOTH(a->calls) / 2 && (double)BOTH(s->mpiio->calls) < 8 * calls)
        FIX(s, "Use fewer and larger datasets, and keep them and the file open.");
    else if ((double)BOTH(s->mpiio->calls) >= 8 * calls)
        FIX(s,
            "Each access became %s MPI-IO calls. Select contiguous parts of a dataset, and use "
            "collective calls for data and metadata.",
            CHART_COUNT(ratio((double)BOTH(s->mpiio->calls), calls)));
    else if ((double)BOTH(a->bytes) <= GRAIN_SMALL_BYTES * calls)
        FIX(s, "Select more in each call.");
    else
        FIX(s, "Look for what the library does with the data: a conversion of types, a scattered "
               "selection, or a filter.");
}

/* Beneath MPI-IO, the share of the metadata time that lies within its opens, closes and syncs. The
 * rest is in its reads and writes. */
static double share_of_opens(const struct split *s)
{
    return BOTH(s->mpiio->calls) > 0 && BOTH(s->mpiio->bytes) >= BOTH(s->storage->bytes) / 2 &&
                   !s->f->is_all_files
               ? fmin(ratio(s->f->mpiio_meta_seconds, s->f->storage_seconds[TIME_META]), 1)
               : 1;
}

static void reopening(struct split *s)
{
    const struct activity *a = s->storage;
    int64_t extra = a->opens - s->f->ranks;
    double share = share_of_opens(s);

    if (s->f->is_all_files || extra < FEWEST_CALLS || a->opens < 4 * s->f->ranks ||
        (double)a->seeks > SEEKS_PER_OPEN * (double)a->opens * FEWEST_CALLS ||
        !take(s, FINDING_REOPEN, 0, 0, share * ratio((double)extra, (double)a->opens), 0))
        return;
    SAY(s, "%s opened it %s times, and moved %s each time. Its metadata calls took %s%s %s.",
        subject(s->f, s->f->ranks <= 1).text, CHART_COUNT(a->opens),
        CHART_SIZE((double)BOTH(a->bytes) / (double)a->opens),
        s->f->rank >= 0 ? "rank " : "the slowest",
        s->f->rank >= 0 ? CHART_TEXT(UNIT_ID, s->f->rank) : " rank",
        SECONDS(share * s->f->storage_seconds[TIME_META]));
    FIX(s, "Open it once, and keep it open.");
}

static const char *metadata_fix(const struct split *s, double seconds, double waiting)
{
    const struct activity *a = s->storage;
    const struct file_evidence *f = s->f;
    double lookups = (double)(a->opens + a->stats);

    if (waiting > seconds)
        return f->ranks > 1 ? "Most of that is within MPI-IO's open and close: its own work, or a "
                              "wait for late ranks. Open fewer files, and keep them open."
                            : "Most of that is MPI-IO's own work in the open and the close. Open "
                              "fewer files, and keep them open.";
    if (share_of_opens(s) < 0.5)
        return "That time lies within MPI-IO's reads and writes, whose seeks wait for other ranks. "
               "Use collective calls, or try weir run.";
    if (a->seeks >= 1000 && (double)a->seeks >= SEEKS_PER_OPEN * lookups)
        return "Seek less: use pread and pwrite, and larger requests.";
    if ((double)a->stats > 4 * (double)a->opens && lookups >= FEWEST_CALLS * (double)f->ranks)
        return "Ask for its size or existence less often.";
    if (f->ranks >= FEWEST_CALLS && a->bytes[DARSHAN_WRITE] == 0)
        return "Let one rank read it, and broadcast.";
    if (f->ranks >= FEWEST_CALLS)
        return is_serial(f) ? "Let only the ranks that write it open it."
                            : "Let fewer ranks open it, and write for the others.";
    return "So few calls should be quick: the server was slow, or a close waited for the data. If "
           "it recurs, tell the administrators.";
}

static void metadata(struct split *s)
{
    const struct activity *a = s->storage;
    const struct file_evidence *f = s->f;
    double seconds = s->left[TIME_META];
    double waiting = fmin(fmax(f->mpiio_meta_seconds - f->storage_seconds[TIME_META], 0), s->above);

    if (!take(s, FINDING_METADATA, 0, 0, 1, ratio(waiting, s->above)))
        return;
    if (f->is_all_files) {
        SAY(s, "%s opens and stats, with their closes and seeks, took %s.",
            CHART_COUNT(a->opens + a->stats), SECONDS(seconds));
        FIX(s, "Use fewer files, and keep them open.");
        return;
    }
    SAY(s,
        waiting > seconds / 10
            ? "%s made %s, %s and %s on it, which with the closes took about %s. MPI-IO's opens "
              "and closes took about %s more."
            : "%s made %s, %s and %s on it, which with the closes took about %s.",
        subject(f, f->ranks <= 1).text, counted(a->opens, "open").text,
        counted(a->stats, "stat").text, counted(a->seeks, "seek").text, SECONDS(seconds),
        SECONDS(waiting));
    FIX(s, "%s", metadata_fix(s, seconds, waiting));
}

/* Darshan counts their time with the writes. */
static void syncs(struct split *s)
{
    const struct activity *a = s->storage;
    int64_t count = max64(a->syncs, s->mpiio->syncs);
    double rounds =
        ratio((double)count, is_serial(s->f) && s->mpiio->syncs == 0 ? 1 : (double)s->f->ranks);
    double effort =
        (double)a->bytes[DARSHAN_WRITE] + (double)a->calls[DARSHAN_WRITE] * GRAIN_CALL_BYTES;
    double writers = s->f->stripes > 0 && is_collective(s) ? (double)s->f->stripes
                     : is_serial(s->f)                     ? 1
                                                           : (double)s->f->ranks;
    double share = ratio(rounds * SYNC_BYTES, rounds * SYNC_BYTES + effort / writers);

    if (rounds < FEWEST_SYNCS ||
        !take(s, FINDING_SYNC, 0, share, 0, s->mpiio->syncs > 0 ? share : 0))
        return;
    SAY(s, "%s synced or flushed it %s times, once for each %s written.",
        subject(s->f, is_serial(s->f) && s->mpiio->syncs == 0).text, CHART_COUNT(count),
        CHART_SIZE((double)max64(a->bytes[DARSHAN_WRITE], s->mpiio->bytes[DARSHAN_WRITE]) /
                   rounds));
    FIX(s, "Sync once, when the data must be safe.");
}

static void slow_target(struct split *s)
{
    const struct run *run = s->run;
    double share = 1 - 1 / run->target_factor;

    if (!s->f->is_on_slow_target)
        return;
    if (s->f->is_all_files)
        share = ratio(run->target_seconds, BOTH(s->left));
    if (!take(s, FINDING_SLOW_TARGET, share, share, 0, 0))
        return;
    SAY(s,
        "The %" PRId64 " files on OST %" PRId64
        " took %.1f times as long for each byte as those on the other targets.",
        run->target_files, run->target, run->target_factor);
    FIX(s, "Have the administrators check that OST; until then keep new files off it.");
}

static struct file_group group_of(const struct split *s)
{
    struct file_group g = { .files = 1,
                            .shared_files = s->f->ranks > 1,
                            .views = s->mpiio->views,
                            .seconds = s->f->mpiio_seconds - s->f->mpiio_meta_seconds,
                            .posix_seconds =
                                BOTH(s->f->storage_seconds) + s->f->storage_seconds[TIME_META] };

    for (int way = 0; way < 2; way++) {
        g.bytes[way] = s->mpiio->bytes[way];
        g.collective_calls[way] = s->mpiio->collective_calls[way];
        g.independent_calls[way] = s->mpiio->calls[way] - g.collective_calls[way];
        g.posix_bytes[way] = s->storage->bytes[way];
        g.posix_calls[way] = s->storage->calls[way] - s->storage->stream_calls[way];
    }
    return g;
}

/* Without the calls beneath, nothing tells the cost of the grain from that of the bytes. */
static const char *fine_sign(const struct split *s, const struct file_group *g)
{
    double readers = g->collective_calls[DARSHAN_READ] > 0 ? (double)s->f->ranks : 1;
    const struct run_side *sides = s->run->sides;
    /* Many files may share the many calls. */
    int64_t most_calls = max64(sides[0].calls + sides[1].calls,
                               sides[0].independent_calls + sides[1].independent_calls);

    if ((double)g->posix_bytes[DARSHAN_WRITE] < 0.9 * (double)g->bytes[DARSHAN_WRITE] ||
        (double)g->posix_bytes[DARSHAN_READ] * readers < 0.9 * (double)g->bytes[DARSHAN_READ])
        return NULL;
    return grain_sign(g, most_calls >= GRAIN_MANY_CALLS && s->run->files > MANY_FILES
                             ? FEWEST_CALLS
                             : GRAIN_MANY_CALLS);
}

static void describe_grain(struct split *s, const struct file_group *g, const char *sign)
{
    double calls = (double)BOTH(s->mpiio->calls), beneath = (double)BOTH(g->posix_calls);
    int way = g->bytes[DARSHAN_WRITE] > g->bytes[DARSHAN_READ];
    char *gaps =
        g->bytes[DARSHAN_READ] == 0 && g->posix_calls[DARSHAN_READ] > 0
            ? weir_print(
                  " %s of those are MPI-IO's own reads of gaps, since the program only writes.",
                  CHART_COUNT(g->posix_calls[DARSHAN_READ]))
            : weir_copy("");

    SAY(s,
        "%s made %s MPI-IO calls for %s, which took %s. The file system got %s calls for %s, in "
        "%s: %s.%s",
        subject(s->f, s->f->ranks <= 1).text, CHART_COUNT(calls), CHART_SIZE(BOTH(g->bytes)),
        SECONDS(g->seconds), CHART_COUNT(beneath), CHART_SIZE(BOTH(g->posix_bytes)),
        SECONDS(g->posix_seconds),
        strcmp(sign, GRAIN_EXCHANGE) == 0
            ? "the rest went to datatypes, the exchange, or the wait for aggregators"
            : sign,
        gaps);
    FIX(s, "%s",
        s->f->is_on_network && grain_is_unmerged(g, way)
            ? way == DARSHAN_WRITE ? "Set romio_cb_write=enable, or try weir run."
                                   : "Set romio_cb_read=enable, or try weir run."
        : s->f->ranks > 1 && !is_collective(s)
            ? "Use collective calls (in HDF5, H5FD_MPIO_COLLECTIVE), or try weir run."
        : s->f->library && BOTH(s->mpiio->small_calls) > BOTH(s->mpiio->calls) / 2 &&
                (double)BOTH(g->bytes) > GRAIN_SMALL_BYTES * calls
            ? "Most calls are small ones for the library's metadata. Make those collective (in "
              "HDF5, H5Pset_all_coll_metadata_ops and H5Pset_coll_metadata_write), or try weir run."
        : (double)BOTH(g->bytes) <= GRAIN_SMALL_BYTES * calls
            ? "Move more in each call, or try weir run."
        : is_collective(s) && strcmp(sign, GRAIN_EXCHANGE) == 0
            ? "Use more aggregators and larger buffers (cb_nodes, cb_buffer_size), or try weir run."
            : "Give each rank longer contiguous parts of the file, or try weir run.");
    s->diagnosis->fine_sign = sign;
    free(gaps);
}

/* A narrow file has few aggregators, which explains a slow exchange better. */
static void fine_grain(struct split *s, bool after_striping)
{
    if (BOTH(s->mpiio->bytes) == 0)
        return;
    const struct file_group g = group_of(s);
    const char *sign = fine_sign(s, &g);
    double effort = (double)BOTH(g.posix_bytes) + (double)BOTH(g.posix_calls) * GRAIN_CALL_BYTES;
    double wasted = 1 - fmin(ratio((double)BOTH(g.bytes), effort), 1);

    bool is_exchange =
        sign && is_collective(s) ? wasted < 0.5 : sign && strcmp(sign, GRAIN_EXCHANGE) == 0;

    if (sign && is_exchange == after_striping &&
        take(s, FINDING_FINE_GRAINED, wasted, wasted, 0, 1))
        describe_grain(s, &g, sign);
}

static void small_requests(struct split *s)
{
    const struct activity *a = s->storage;
    bool serial = is_serial(s->f) || s->f->is_all_files;
    double shares[2];

    for (int way = 0; way < 2; way++)
        shares[way] = a->small_calls[way] < FEWEST_CALLS * (serial ? 1 : s->f->ranks)
                          ? 0
                          : ratio((double)a->small_calls[way] * GRAIN_CALL_BYTES,
                                  (double)a->calls[way] * GRAIN_CALL_BYTES + (double)a->bytes[way]);
    int way = shares[1] * s->left[1] > shares[0] * s->left[0];
    /* Ranks that all read the same bytes need a broadcast, not a collective. */
    bool interleaved = !serial && (double)a->bytes[way] < 2 * (double)s->f->size;

    if (!take(s, interleaved ? FINDING_COLLECTIVES : FINDING_SMALL, shares[0], shares[1], 0, 0))
        return;
    char *alone =
        serial && s->f->ranks > 1 && !s->f->is_all_files
            ? weir_print(" It moved %.0f%% of the file's bytes.",
                         floor(100.001 * fmin(ratio(s->f->load.bytes, s->f->load.all_bytes), 1)))
            : weir_copy("");

    SAY(s, "%s made %s %ss of 100 KiB or less; the mean of all its %ss was %s.%s",
        subject(s->f, serial).text, CHART_COUNT(a->small_calls[way]), run_directions[way],
        run_directions[way], CHART_SIZE(ratio((double)a->bytes[way], (double)a->calls[way])),
        alone);
    FIX(s, "%s",
        interleaved
            ? "Use MPI_File_write_all and MPI_File_read_all (in HDF5, H5FD_MPIO_COLLECTIVE)."
        : !serial && way == DARSHAN_READ
            ? "Let one rank read it in requests of 1 MiB or more, and broadcast."
            : "Gather them into requests of 1 MiB or more, as a larger buffer does.");
    free(alone);
}

static void streams(struct split *s)
{
    const struct activity *a = s->storage;
    double share = ratio((double)a->stream_bytes, (double)BOTH(a->bytes));

    if (((double)a->stream_bytes < BULK_BYTES &&
         !(share > 0.5 && BOTH(a->calls) >= MANY_STREAM_CALLS)) ||
        !take(s, FINDING_STDIO, 0.3 * share, 0.3 * share, 0, 0))
        return;
    SAY(s, "%s moved %s through STDIO, in calls of %s on average.",
        subject(s->f, is_serial(s->f)).text, CHART_SIZE(a->stream_bytes),
        CHART_SIZE(ratio((double)BOTH(a->bytes), (double)BOTH(a->calls))));
    FIX(s, "Give the stream a large buffer with setvbuf, or move to MPI-IO or HDF5.");
}

int64_t causes_wanted_stripes(const struct file_evidence *f)
{
    int64_t wanted = stripes_wanted(f->size, f->ranks);

    return stripes_are_too_few(f->stripes, wanted) ? wanted : 0;
}

/* One process gains little from more. Lustre's MPI-IO has an aggregator for each stripe. */
static void striping(struct split *s)
{
    const struct file_evidence *f = s->f;
    int64_t wanted = causes_wanted_stripes(f);
    double share = wanted ? 1 - (double)f->stripes / (double)wanted : 0;
    bool collective = is_collective(s);

    if (f->is_all_files)
        share = ratio(s->run->narrow_seconds, BOTH(s->left) + (collective ? s->above : 0));
    if (!wanted || (is_serial(f) && !collective) ||
        !take(s, FINDING_STRIPING, share, share, 0, collective ? share : 0))
        return;
    SAY(s, "%s ranks share a file of %s that has %" PRId64 " stripe%s%s.", CHART_COUNT(f->ranks),
        CHART_SIZE(f->size), f->stripes, f->stripes == 1 ? "" : "s",
        collective ? ", and MPI-IO has one aggregator for each stripe" : "");
    if (s->storage->bytes[DARSHAN_WRITE] + s->mpiio->bytes[DARSHAN_WRITE] > 0)
        FIX(s,
            "Run lfs setstripe -c %" PRId64
            " on the folder before the file is made, or set striping_factor.",
            wanted);
    else
        FIX(s, "Run lfs migrate -c %" PRId64 " on the file.", wanted);
}

/* What MPI-IO reads or rewrites of its own accord is not the program's. */
static void repetition(struct split *s)
{
    const struct activity *a = s->f->layers[LAYER_MPIIO] ? s->mpiio : s->storage;
    double shares[2];

    for (int way = 0; way < 2; way++) {
        double again =
            s->f->is_all_files ? (a == s->storage) * (double)s->run->sides[way].repeated_bytes
            : s->f->size > 0   ? (double)(min64(a->bytes[way], s->storage->bytes[way]) - s->f->size)
                               : 0;

        shares[way] = again > 0.2 * (double)a->bytes[way] ? ratio(again, (double)a->bytes[way]) : 0;
    }
    int way = shares[1] * s->left[1] > shares[0] * s->left[0];

    if (!take(s, FINDING_REPEATED, shares[0], shares[1], 0, 0))
        return;
    const struct activity *library = s->f->layers[LAYER_LIBRARY];

    SAY(s, "%s %s %s, and so each byte %s times on average.", subject(s->f, is_serial(s->f)).text,
        way == DARSHAN_READ ? "read" : "wrote", CHART_SIZE(a->bytes[way]),
        CHART_TEXT(UNIT_NUMBER, 1 / fmax(1 - shares[way], 1e-12)));
    if (shares[0] > 0 && shares[1] > 0)
        FIX(s, "It is written and read back several times. Unless that is the aim, keep it in "
               "memory, as weir mem does, or on the nodes' own disks.");
    else if (way == DARSHAN_READ)
        FIX(s, "%s",
            is_serial(s->f) ? "Read it once, and keep it in memory."
                            : "Read each part once, and broadcast what several ranks need.");
    else if (library && library->bytes[way] > 0 && library->bytes[way] < a->bytes[way] / 3 * 2)
        FIX(s,
            "The program wrote only %s, so %s probably fills its datasets first. Switch that off "
            "(H5D_FILL_TIME_NEVER, NC_NOFILL).",
            CHART_SIZE(library->bytes[way]), s->f->library);
    else
        FIX(s, "Write only the last state.");
}

static void random_access(struct split *s)
{
    const struct activity *a = s->storage;
    double shares[2];

    for (int way = 0; way < 2; way++) {
        double share = ratio((double)a->backward_calls[way], (double)a->calls[way]);

        shares[way] = a->backward_calls[way] >= FEWEST_CALLS && share > 0.2 ? share / 2 : 0;
    }
    if (!take(s, FINDING_RANDOM, shares[0], shares[1], 0, 0))
        return;
    SAY(s, "%s went backwards in %s of %s calls.", subject(s->f, is_serial(s->f)).text,
        CHART_COUNT(BOTH(a->backward_calls)), CHART_COUNT(BOTH(a->calls)));
    FIX(s, "Sort the requests by offset, or read the whole range once and pick from memory.");
}

/* A few ranks that move equal parts for all are aggregators, and no imbalance. */
static void slowest_rank(struct split *s)
{
    const struct load *l = &s->f->load;
    double load = ratio(l->bytes * (double)l->ranks, l->all_bytes),
           parts = ratio(l->all_bytes, l->bytes);
    double movers = ratio(l->all_bytes * l->all_bytes, l->squared_bytes);
    double excess = 1 - ratio(l->mean_seconds, l->seconds);

    if (l->ranks <= 1 || l->bytes == 0 || is_collective(s) || s->f->is_on_slow_target)
        return;
    /* The file system would not speed up in step with the ranks. */
    if (load >= 1.5 && l->bytes >= BULK_BYTES && (parts < 2 || movers >= 1.5 * parts) &&
        take(s, FINDING_IMBALANCE, (1 - 1 / load) / 2, (1 - 1 / load) / 2, 0, 0)) {
        SAY(s, "%s of %s moved %s of the %s on these files.", rank_phrase(s->f->rank).text,
            CHART_COUNT(l->ranks), CHART_SIZE(l->bytes), CHART_SIZE(l->all_bytes));
        FIX(s, "Spread this I/O over more ranks.");
    } else if (load < 1.5 && excess >= 0.5 &&
               take(s, FINDING_STRAGGLER, excess, excess, 0, excess)) {
        SAY(s, "%s took %s where the mean rank took %s, with %.1f times its bytes.",
            rank_phrase(s->f->rank).text, SECONDS(l->seconds), SECONDS(l->mean_seconds), load);
        FIX(s,
            "Its load does not explain that, so look at its node and at the servers of its files.");
    }
}

/* It is writers who share a stripe that fight over its lock. */
static void misalignment(struct split *s)
{
    const struct activity *a = s->storage;
    double share = ratio((double)a->unaligned_calls, (double)BOTH(a->calls));

    if (is_serial(s->f) || share < 0.5 ||
        (s->f->is_all_files && s->run->sides[DARSHAN_WRITE].shared_files <= 0) ||
        ratio((double)a->bytes[DARSHAN_WRITE], (double)a->calls[DARSHAN_WRITE]) > 16 * MIB ||
        !take(s, FINDING_UNALIGNED, 0, 0.3 * share, 0, 0))
        return;
    SAY(s, "%s wrote it together, and %.0f%% of the calls began inside a stripe or block.",
        subject(s->f, false).text, 100 * fmin(share, 1));
    FIX(s, "Start each rank's writes on a stripe boundary (in HDF5, H5Pset_alignment).");
}

static struct split split_of(struct diagnosis *diagnosis, const struct run *run,
                             const struct file_evidence *f)
{
    const struct activity *const *layers = f->layers;
    struct split s = { diagnosis,
                       run,
                       f,
                       layers[LAYER_STORAGE] ? layers[LAYER_STORAGE] : &NOTHING,
                       layers[LAYER_MPIIO] ? layers[LAYER_MPIIO] : &NOTHING,
                       .above = f->seconds };
    double scale =
        fmin(1, ratio(f->seconds, BOTH(f->storage_seconds) + f->storage_seconds[TIME_META]));

    for (int part = 0; part < TIME_PARTS; part++)
        s.above -= s.left[part] = scale * f->storage_seconds[part];
    s.above = fmax(s.above, 0);
    return s;
}

/* What the timers show comes first, and what is only estimated last. */
static void judge(struct split *s)
{
    bool through_mpiio =
        BOTH(s->mpiio->bytes) > (s->f->is_all_files ? BOTH(s->storage->bytes) / 2 : 0);

    within_library(s);
    stall(s);
    reopening(s);
    metadata(s);
    if (BOTH(s->left) + s->above == 0)
        return;
    slow_target(s);
    syncs(s);
    fine_grain(s, false);
    if (!through_mpiio) {
        small_requests(s);
        streams(s);
    }
    striping(s);
    fine_grain(s, true);
    repetition(s);
    if (!through_mpiio)
        random_access(s);
    slowest_rank(s);
    misalignment(s);
}

void causes_judge_file(struct diagnosis *diagnosis, const struct run *run,
                       const struct file_evidence *file)
{
    struct split s = split_of(diagnosis, run, file);

    judge(&s);
}

static void conclude_metadata(struct tallied_cause *cause, const struct run *run)
{
    struct finding *f = &cause->finding;
    double bytes = (double)run->sides[0].bytes + (double)run->sides[1].bytes;

    if (f->files < MANY_FILES || cause->costliest[0].seconds > f->seconds / 4)
        return;
    free(f->evidence);
    free(f->fix);
    f->evidence =
        weir_print("%s opened or examined %s files, at %s each.", rank_phrase(f->rank).text,
                   CHART_COUNT(f->files), SECONDS(f->seconds / (double)f->files));
    f->fix = weir_copy(
        bytes < BULK_BYTES / 4 * (double)run->files
            ? "Use fewer files: pack the small ones into larger ones."
            : "Open each file once, seek less, and give it no more stripes than it needs.");
}

static void conclude_stalls(struct finding *f)
{
    if (f->files < FEWEST_RECURRING_STALLS)
        return;
    free(f->fix);
    f->fix = weir_copy(
        "It recurs from file to file, so it is no accident. Such a call waits for another "
        "node's lock, or for cached data to be written. Have the administrators look at the "
        "servers, and let fewer ranks write each file.");
}

void causes_conclude(struct diagnosis *diagnosis, struct run *run)
{
    bool is_fine = diagnosis->fine_sign && diagnosis_shows(diagnosis, FINDING_FINE_GRAINED, run);

    run->fine_seconds = is_fine ? diagnosis->of[FINDING_FINE_GRAINED].finding.seconds : NAN;
    run->fine_sign = is_fine ? weir_copy(diagnosis->fine_sign) : NULL;
    conclude_metadata(&diagnosis->of[FINDING_METADATA], run);
    conclude_stalls(&diagnosis->of[FINDING_STALL].finding);
}

static void take_totals(const struct run *run, struct activity *storage, struct activity *mpiio,
                        struct file_evidence *f)
{
    *storage = (struct activity){ .opens = max64(run->meta_calls, 0),
                                  .unaligned_calls = run->unaligned_calls,
                                  .stream_bytes = run->stdio_bytes };
    *mpiio = (struct activity){ .views = 0 };
    for (int way = 0; way < 2; way++) {
        const struct run_side *side = &run->sides[way];

        storage->bytes[way] = side->bytes;
        storage->calls[way] = side->calls;
        storage->backward_calls[way] = side->random_calls;
        for (int bin = 0; bin < GRAIN_SMALL_BINS; bin++)
            storage->small_calls[way] += side->posix_bins[bin];
        mpiio->bytes[way] = side->mpiio_bytes;
        mpiio->collective_calls[way] = side->collective_calls;
        mpiio->calls[way] =
            side->collective_calls + side->independent_calls + side->nonblocking_calls;
        f->storage_seconds[way] = fmax(side->transfer_seconds, 0);
        f->mpiio_seconds += fmax(side->mpiio_seconds, 0);
    }
    f->storage_seconds[TIME_META] = run->meta_seconds;
    f->layers[LAYER_STORAGE] = storage;
    f->layers[LAYER_MPIIO] =
        BOTH(mpiio->bytes) > 0 && run->unseen_bytes <= 0 && !run->posix_partial ? mpiio : NULL;
    f->own_seconds = f->seconds = fmin(fmax(run->io_seconds, f->mpiio_seconds), run->run_seconds);
}

void causes_judge_totals(struct run *run, const char *known_sign)
{
    struct file_evidence f = { .rank = -1,
                               .ranks = run->nprocs,
                               .size = run->narrow_bytes,
                               .stripes = run->narrow_stripes,
                               .is_on_slow_target = run->target >= 0,
                               .is_all_files = true };
    struct diagnosis diagnosis = { 0 };
    struct activity storage, mpiio;

    run->packed_findings = NULL;
    if (isnan(run->io_seconds) || run->bad_timers)
        return;
    take_totals(run, &storage, &mpiio, &f);
    mpiio.views = max64(run->mpiio_views, known_sign && strcmp(known_sign, GRAIN_EXCHANGE) == 0);
    run->waited_seconds = f.seconds;
    causes_judge_file(&diagnosis, run, &f);
    causes_conclude(&diagnosis, run);
    for (int kind = 0; kind < FINDING_KINDS; kind++)
        diagnosis.of[kind].finding.files = RUN_UNKNOWN;
    run->packed_findings = diagnosis_pack(&diagnosis, run);
    diagnosis_release(&diagnosis);
}
