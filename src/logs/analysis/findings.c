#include "logs/analysis/findings.h"

#include <inttypes.h>
#include <math.h>

#include "chart/format.h"
#include "common/memory.h"
#include "logs/analysis/grain.h"

#define LEAST_SECONDS 0.5
#define LEAST_SHARE_OF_RUN 0.005
#define ALWAYS_SECONDS 60

/* Each returns the seconds lost, 0 or NaN; and writes the evidence, if asked for. */
typedef double judge(const struct run *run, char **evidence);

#define EVIDENCE(...) (evidence ? (void)(*evidence = weir_print(__VA_ARGS__)) : (void)0)
#define BOTH(run, field) ((run)->sides[0].field + (run)->sides[1].field)

static double share(int64_t part, int64_t whole)
{
    return whole > 0 && part > 0 ? fmin((double)part / (double)whole, 1) : 0;
}

static int64_t small_calls(const struct run_side *side)
{
    int64_t calls = 0;

    for (int bin = 0; bin < GRAIN_SMALL_BINS; bin++)
        calls += side->posix_bins[bin];
    return calls;
}

/* The part of a direction's time that so many calls take for being calls. */
static double cost_of_calls(const struct run_side *side, int64_t calls)
{
    if (calls < GRAIN_MANY_CALLS || share(calls, side->calls) < 0.1)
        return 0;
    return side->transfer_seconds * (double)calls * GRAIN_CALL_BYTES /
           ((double)side->calls * GRAIN_CALL_BYTES + (double)side->bytes);
}

static double small(const struct run *run, char **evidence)
{
    const struct run_side *in = &run->sides[0], *out = &run->sides[1];

    EVIDENCE("%s of %s reads and %s of %s writes moved 100 KiB or less.",
             CHART_COUNT(small_calls(in)), CHART_COUNT(in->calls), CHART_COUNT(small_calls(out)),
             CHART_COUNT(out->calls));
    return cost_of_calls(in, small_calls(in)) + cost_of_calls(out, small_calls(out));
}

static double unaligned(const struct run *run, char **evidence)
{
    const struct run_side *out = &run->sides[DARSHAN_WRITE];
    double in_file = share(run->unaligned_calls, BOTH(run, calls));
    double in_memory = share(run->unaligned_buffers, BOTH(run, calls));

    EVIDENCE(
        "%.0f%% of the calls began inside a stripe or block, and %.0f%% had an unaligned buffer.",
        100 * in_file, 100 * in_memory);
    /* It is writers who share a stripe that fight over its lock. */
    return (in_file > 0.1 ? in_file * out->transfer_seconds * (out->shared_files > 0 ? 0.3 : 0.05)
                          : 0) +
           (in_memory > 0.1 ? in_memory * BOTH(run, transfer_seconds) * 0.02 : 0);
}

static double scattered(const struct run *run, char **evidence)
{
    double seconds = 0;

    for (const struct run_side *side = run->sides; side < run->sides + 2; side++)
        if (side->random_calls >= GRAIN_MANY_CALLS && share(side->random_calls, side->calls) > 0.2)
            seconds += 0.5 * share(side->random_calls, side->calls) * side->transfer_seconds;
    EVIDENCE("%s reads and %s writes went backwards in their file.",
             CHART_COUNT(run->sides[0].random_calls), CHART_COUNT(run->sides[1].random_calls));
    return seconds;
}

static double metadata(const struct run *run, char **evidence)
{
    EVIDENCE("%s opens and stats, with their closes and seeks, took %.0f%% of the time in I/O.",
             CHART_COUNT(run->meta_calls), 100 * run->meta_seconds / run->io_seconds);
    return run->meta_seconds > 0.2 * run->io_seconds || run->meta_seconds > 30 ? run->meta_seconds
                                                                               : 0;
}

/* A slow target explains the wait better. */
static double wait_for_slowest(const struct run *run)
{
    return run->target < 0 && run->straggler_seconds > 0.3 * run->io_seconds
               ? run->straggler_seconds
               : 0;
}

static double straggler(const struct run *run, char **evidence)
{
    if (run->straggler_rank < 0)
        EVIDENCE("The slowest rank spent %s longer in I/O than the mean; only the binary log tells "
                 "which, and why.",
                 CHART_TEXT(UNIT_SECONDS, run->straggler_seconds));
    else
        EVIDENCE("Rank %" PRId64
                 " spent %s longer in I/O than the mean, with %.1f times its bytes.",
                 run->straggler_rank, CHART_TEXT(UNIT_SECONDS, run->straggler_seconds),
                 run->straggler_load);
    return run->straggler_load >= 1.5 ? 0 : wait_for_slowest(run);
}

static double imbalance(const struct run *run, char **evidence)
{
    EVIDENCE("Rank %" PRId64 " of %" PRId64 " moved %.1f times the mean of the bytes%s.",
             run->straggler_rank, run->nprocs, run->straggler_load,
             BOTH(run, collective_calls) > 0 ? ", perhaps as one of few aggregators" : "");
    /* The file system would not speed up in step with the ranks. */
    return run->straggler_load >= 1.5 ? wait_for_slowest(run) / 2 : 0;
}

static double uncollective(const struct run *run, char **evidence)
{
    double seconds = 0;

    for (const struct run_side *side = run->sides; side < run->sides + 2; side++)
        if (side->collective_calls == 0 && run->nprocs > 1 && side->shared_files != 0)
            seconds +=
                0.7 * cost_of_calls(side, max64(side->shared_small_calls,
                                                min64(side->independent_calls, small_calls(side))));
    EVIDENCE("%s ranks made small calls on shared files on their own; MPI-IO saw %s independent "
             "and %s collective calls.",
             CHART_COUNT(run->nprocs), CHART_COUNT(BOTH(run, independent_calls)),
             CHART_COUNT(BOTH(run, collective_calls)));
    return seconds;
}

static double blocking(const struct run *run, char **evidence)
{
    double seconds = fmin(BOTH(run, mpiio_seconds), run->run_seconds);

    EVIDENCE("All %s MPI-IO calls blocked, for %.0f%% of the run.",
             CHART_COUNT(BOTH(run, independent_calls) + BOTH(run, collective_calls)),
             100 * seconds / run->run_seconds);
    return BOTH(run, nonblocking_calls) == 0 && BOTH(run, mpiio_seconds) > 0.1 * run->run_seconds
               ? 0.1 * fmin(seconds, run->run_seconds - seconds)
               : 0;
}

static double striping(const struct run *run, char **evidence)
{
    EVIDENCE("%s holds %s, is shared, and has %" PRId64 " stripe%s.",
             run->narrow_file ? run->narrow_file : "A file", CHART_SIZE(run->narrow_bytes),
             run->narrow_stripes, run->narrow_stripes == 1 ? "" : "s");
    return run->narrow_seconds;
}

static double slow_target(const struct run *run, char **evidence)
{
    EVIDENCE("The %" PRId64 " files on OST %" PRId64
             " took %.1f times as long for each byte as those "
             "on the other targets.",
             run->target_files, run->target, run->target_factor);
    return run->target_seconds;
}

static double streams(const struct run *run, char **evidence)
{
    EVIDENCE("%s, %.0f%% of all bytes, went through STDIO.", CHART_SIZE(run->stdio_bytes),
             100 * share(run->stdio_bytes, BOTH(run, bytes)));
    return run->stdio_bytes >= 64 * MIB ? 0.3 * run->stdio_seconds : 0;
}

static double repeated(const struct run *run, char **evidence)
{
    double seconds = 0;

    for (const struct run_side *side = run->sides; side < run->sides + 2; side++)
        if (share(side->repeated_bytes, side->bytes) > 0.2)
            seconds += share(side->repeated_bytes, side->bytes) * side->transfer_seconds;
    EVIDENCE("At least %s were read, and %s written, more than once.",
             CHART_SIZE(run->sides[0].repeated_bytes), CHART_SIZE(run->sides[1].repeated_bytes));
    return seconds;
}

static const struct {
    judge *judge;
    const char *name, *title, *fix;
} kinds[FINDING_KINDS] = {
    { small, "small", "Small requests",
      "Gather them into requests of 1 MiB or more. With MPI-IO, try weir run." },
    { unaligned, "unaligned", "Unaligned access",
      "Start each rank's writes on a stripe boundary (in HDF5, H5Pset_alignment)." },
    { scattered, "random", "Random access",
      "Sort the requests by offset, or read the whole range once and pick from memory." },
    { metadata, "metadata", "Metadata calls",
      "Use fewer files, keep them open, and let one rank stat and broadcast." },
    { straggler, "straggler", "A straggling rank",
      "If its load was no larger, look at its node and at the servers of its files." },
    { imbalance, "imbalance", "Uneven load",
      "Spread the I/O over more ranks. With collective I/O, raise cb_nodes and the stripe count." },
    { uncollective, "collectives", "Missing collective I/O",
      "Use MPI_File_write_all and MPI_File_read_all (in HDF5, H5FD_MPIO_COLLECTIVE)." },
    { blocking, "blocking", "I/O that could overlap with computing",
      "Start it with MPI_File_iwrite or MPI_File_iread, and wait later." },
    { striping, "striping", "Too few stripes",
      "Run lfs setstripe -c 16 on the folder before the file is made, or set striping_factor." },
    { slow_target, "slow_target", "A slow Lustre target",
      "Have the administrators check that OST; until then keep new files off it." },
    { streams, "stdio", "Bulk data through STDIO",
      "Give the stream a large buffer with setvbuf, or move to MPI-IO or HDF5." },
    { repeated, "repeated", "The same bytes more than once",
      "Keep them in memory: write only the last state, and let one rank read and broadcast." },
};

static int by_cost(const void *a, const void *b)
{
    const struct finding *x = a, *y = b;

    return x->seconds != y->seconds ? weir_order(y->seconds, x->seconds) : x->kind - y->kind;
}

int findings_of(const struct run *run, struct finding found[FINDING_KINDS])
{
    double least = fmin(fmax(LEAST_SECONDS, LEAST_SHARE_OF_RUN * run->run_seconds), ALWAYS_SECONDS);
    int count = 0;

    for (int kind = 0; kind < FINDING_KINDS && !isnan(run->io_seconds); kind++) {
        double seconds = kinds[kind].judge(run, NULL);

        if (seconds >= least)
            found[count++] = (struct finding){ kind, kinds[kind].name, kinds[kind].title,
                                               kinds[kind].fix, fmin(seconds, run->run_seconds) };
    }
    qsort(found, count, sizeof(*found), by_cost);
    return count;
}

char *finding_evidence(const struct run *run, const struct finding *finding)
{
    char *evidence;

    kinds[finding->kind].judge(run, &evidence);
    return evidence;
}
