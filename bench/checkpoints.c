/* A loop of checkpoints and their peers, for the benchmark of weir mem. Every byte is checked. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpi.h>

#include "common/clock.h"
#include "program.h"

struct plan {
    char file[WEIR_OPTION_TEXT_BYTES];
    int64_t share_bytes, rounds, sweeps;
    int syncs, overwrites, leaves_unread;
};

#define AT(field) .offset = offsetof(struct plan, field)

static const struct weir_option OPTIONS[] = {
    { "file", AT(file), .type = WEIR_OPT_TEXT, .fallback = "data", .help = "Its name" },
    { "share", AT(share_bytes), SIZE_OPTION, .fallback = "128M", .help = "Bytes of each rank" },
    { "rounds", AT(rounds), SIZE_OPTION, .fallback = "8", .help = "Repetitions of a step" },
    { "sweeps", AT(sweeps), SIZE_OPTION, .fallback = "1", .help = "Work between checkpoints" },
    { "sync", AT(syncs), SWITCH_OPTION, .help = "Call MPI_File_sync before the close" },
    { "overwrite", AT(overwrites), SWITCH_OPTION, .help = "Do not truncate the file first" },
    { "unread", AT(leaves_unread), SWITCH_OPTION,
      .help = "Leave the check to a restart, whose caches it would fill" },
    { 0 },
};

struct state {
    struct plan plan;
    int rank;
    uint64_t *words, *copy;
    int64_t count;
};

static void report_slowest(const struct state *state, const char *step, int64_t start_ns)
{
    int64_t elapsed_ns = weir_clock_ns() - start_ns;

    MPI_Allreduce(MPI_IN_PLACE, &elapsed_ns, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    if (state->rank == 0)
        program_report(step, elapsed_ns, 0);
}

static int64_t start_together(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return weir_clock_ns();
}

/* A fixed amount of work, so that whatever the write-back takes from it shows in the time. */
static void compute(struct state *state)
{
    for (int64_t sweep = 0; sweep < state->plan.sweeps; sweep++)
        for (int64_t i = 0; i < state->count; i++)
            state->words[i] = state->words[i] * 6364136223846793005U + (uint64_t)i;
}

static MPI_File open_file(const struct state *state, MPI_Comm comm, int amode)
{
    MPI_File file;

    MPI_File_open(comm, state->plan.file, amode, MPI_INFO_NULL, &file);
    return file;
}

static void write_checkpoint(const struct state *state)
{
    MPI_File file = open_file(state, MPI_COMM_WORLD, MPI_MODE_CREATE | MPI_MODE_WRONLY);

    if (!state->plan.overwrites)
        MPI_File_set_size(file, 0);
    MPI_File_write_at(file, state->rank * state->plan.share_bytes, state->words, (int)state->count,
                      MPI_UINT64_T, MPI_STATUS_IGNORE);
    if (state->plan.syncs)
        MPI_File_sync(file);
    MPI_File_close(&file);
}

static void check_copy(const struct state *state)
{
    if (memcmp(state->copy, state->words, state->plan.share_bytes) != 0)
        program_stop(PROGRAM_FAILED, "rank %d got wrong bytes", state->rank);
    memset(state->copy, 0, state->plan.share_bytes);
}

static void read_checkpoint(const struct state *state)
{
    MPI_File file = open_file(state, MPI_COMM_WORLD, MPI_MODE_RDONLY);

    MPI_File_read_at(file, state->rank * state->plan.share_bytes, state->copy, (int)state->count,
                     MPI_UINT64_T, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void time_checkpoints(struct state *state)
{
    for (int64_t round = 0; round < state->plan.rounds; round++) {
        int64_t start_ns = start_together();

        compute(state);
        report_slowest(state, "compute", start_ns);
        start_ns = start_together();
        write_checkpoint(state);
        report_slowest(state, "checkpoint", start_ns);
    }
    if (state->plan.leaves_unread)
        return;
    read_checkpoint(state);
    check_copy(state);
}

/* After another job's checkpoints, with the same rounds and sweeps. */
static void time_restart(struct state *state)
{
    for (int64_t round = 0; round < state->plan.rounds; round++)
        compute(state);
    memset(state->copy, 0, state->plan.share_bytes);
    int64_t start_ns = start_together();

    read_checkpoint(state);
    report_slowest(state, "restart", start_ns);
    check_copy(state);
}

/* In each round one rank changes 1 MiB of its share, and all sync. */
static void time_syncs(struct state *state)
{
    const int64_t share_bytes = state->plan.share_bytes;
    int ranks;

    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    compute(state);
    write_checkpoint(state);
    int64_t start_ns = start_together();
    MPI_File file = open_file(state, MPI_COMM_WORLD, MPI_MODE_WRONLY);

    for (int64_t round = 0; round < state->plan.rounds; round++) {
        int64_t at = round / ranks * MIB % share_bytes;

        if (round % ranks == state->rank)
            MPI_File_write_at(file, state->rank * share_bytes + at,
                              memset((char *)state->words + at, (int)round, MIB), MIB, MPI_BYTE,
                              MPI_STATUS_IGNORE);
        MPI_File_sync(file);
    }
    MPI_File_close(&file);
    report_slowest(state, "syncs", start_ns);
    read_checkpoint(state);
    check_copy(state);
}

static void time_memcpy(struct state *state)
{
    for (int64_t round = 0; round < state->plan.rounds; round++) {
        compute(state);
        int64_t start_ns = start_together();

        memcpy(state->copy, state->words, state->plan.share_bytes);
        report_slowest(state, "memcpy", start_ns);
        check_copy(state);
    }
}

/* All ranks hold the same words. Rank 0 fetches those of rank 1, which waits in MPI meanwhile. */
static void time_remote(struct state *state, MPI_Win window)
{
    const int64_t share_bytes = state->plan.share_bytes;

    for (int64_t round = 0; round < state->plan.rounds; round++) {
        int64_t start_ns = start_together();
        MPI_File file = state->rank == 0 && window == MPI_WIN_NULL
                            ? open_file(state, MPI_COMM_SELF, MPI_MODE_RDONLY)
                            : MPI_FILE_NULL;

        for (int64_t at = 0; state->rank == 0 && at < share_bytes; at += MIB) {
            char *piece = (char *)state->copy + at;

            if (file != MPI_FILE_NULL) {
                MPI_File_read_at(file, share_bytes + at, piece, MIB, MPI_BYTE, MPI_STATUS_IGNORE);
            } else {
                MPI_Get(piece, MIB, MPI_BYTE, 1, at, MIB, MPI_BYTE, window);
                MPI_Win_flush_local(1, window);
            }
        }
        if (file != MPI_FILE_NULL)
            MPI_File_close(&file);
        report_slowest(state, window == MPI_WIN_NULL ? "read" : "get", start_ns);
        if (state->rank == 0)
            check_copy(state);
    }
}

static void time_read(struct state *state)
{
    compute(state);
    write_checkpoint(state);
    time_remote(state, MPI_WIN_NULL);
}

static void time_get(struct state *state)
{
    MPI_Win window;

    compute(state);
    MPI_Win_create(state->words, state->plan.share_bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                   &window);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    time_remote(state, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    static const char *const names[] = { "checkpoint", "memcpy", "read", "get",
                                         "restart",    "syncs",  NULL };
    static void (*const steps[])(struct state *) = { time_checkpoints, time_memcpy,  time_read,
                                                     time_get,         time_restart, time_syncs };
    struct state state = { 0 };
    int first = program_parse(argc, argv, OPTIONS, &state.plan);

    if (state.plan.share_bytes % MIB)
        program_stop(PROGRAM_MISUSED, "share: give whole MiB");
    MPI_Init(NULL, NULL);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(MPI_COMM_WORLD, &state.rank);
    state.count = state.plan.share_bytes / (int64_t)sizeof(uint64_t);
    state.words = program_allocate(state.plan.share_bytes);
    state.copy = program_allocate(state.plan.share_bytes);
    for (int i = first; i < argc; i++)
        steps[program_find_step(argv[i], names)](&state);
    int64_t start_ns = start_together();

    MPI_Finalize();
    if (state.rank == 0)
        program_report("finalize", weir_clock_ns() - start_ns, 0);
    free(state.words);
    free(state.copy);
    return 0;
}
