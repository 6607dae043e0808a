/* Times what Weir could slow down without moving a byte, and the start of a nonblocking write:
 *
 *   mpiexec -n 2 messages-mpich file=yes message-pingpong message-allreduce
 */
#include <mpi.h>
#include <stdlib.h>

#include "common/clock.h"
#include "program.h"

#define FIELD(name) .offset = offsetof(struct settings, name)

enum {
    CALLS = 2000,
    RECORDS = 4000
};

struct settings {
    int64_t repetitions, size_bytes;
    int has_file;
};

static const struct weir_option options[] = {
    { "repetitions", FIELD(repetitions), SIZE_OPTION, .fallback = "200", .help = "Of each step" },
    { "size", FIELD(size_bytes), SIZE_OPTION, .fallback = "96M", .help = "Of a nonblocking write" },
    { "file", FIELD(has_file), SWITCH_OPTION,
      .help = "Keep a file open, on which small calls were made" },
    { 0 },
};

enum step {
    PINGPONG,
    ALLREDUCE,
    IWRITE
};

static const char *const step_names[] = { "message-pingpong", "message-allreduce", "start-iwrite",
                                          NULL };

static MPI_File open_and_use(int rank)
{
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    MPI_File file;

    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "messages.data", mode, MPI_INFO_NULL, &file);
    for (MPI_Offset i = 0; i < RECORDS; i++)
        MPI_File_write_at(file, ((MPI_Offset)rank * RECORDS + i) * 8, &i, 8, MPI_BYTE,
                          MPI_STATUS_IGNORE);
    return file;
}

static int64_t time_messages(enum step step, int rank)
{
    int64_t start_ns = weir_clock_ns(), word = 0, sum;

    for (int i = 0; i < CALLS; i++)
        if (step == ALLREDUCE) {
            MPI_Allreduce(&word, &sum, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
        } else if (rank == 0) {
            MPI_Send(&word, 1, MPI_INT64_T, 1, 0, MPI_COMM_WORLD);
            MPI_Recv(&word, 1, MPI_INT64_T, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else if (rank == 1) {
            MPI_Recv(&word, 1, MPI_INT64_T, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Send(&word, 1, MPI_INT64_T, 0, 0, MPI_COMM_WORLD);
        }
    return weir_clock_ns() - start_ns;
}

static int64_t time_start(MPI_File file, int rank, int64_t size_bytes)
{
    void *bytes = program_allocate(size_bytes);
    int64_t start_ns = weir_clock_ns();
    MPI_Request request;

    MPI_File_iwrite_at(file, rank * size_bytes, bytes, (int)size_bytes, MPI_BYTE, &request);
    int64_t elapsed_ns = weir_clock_ns() - start_ns;

    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(bytes);
    return elapsed_ns;
}

int main(int argc, char **argv)
{
    struct settings settings;
    int first_step = program_parse(argc, argv, options, &settings), rank;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File file = settings.has_file ? open_and_use(rank) : MPI_FILE_NULL;

    for (int i = first_step; i < argc; i++)
        for (int repetition = 0; repetition < settings.repetitions; repetition++) {
            enum step step = program_find_step(argv[i], step_names);

            MPI_Barrier(MPI_COMM_WORLD);
            int64_t elapsed_ns = step == IWRITE ? time_start(file, rank, settings.size_bytes)
                                                : time_messages(step, rank);

            MPI_Allreduce(MPI_IN_PLACE, &elapsed_ns, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
            if (rank == 0)
                program_report(argv[i], elapsed_ns, 0);
        }
    if (settings.has_file)
        MPI_File_close(&file);
    MPI_Finalize();
    return 0;
}
