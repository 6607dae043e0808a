/* Files under MPI sessions, with no MPI_Init. The harness needs MPI_COMM_WORLD, so this has none.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Open MPI 5 has sessions, though it says that it is MPI 3.1. */
#ifdef MPI_SESSION_NULL
#define MUST(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

enum {
    ITEMS = 1000
};

static void fail(const char *text, int line)
{
    printf("sessions.c:%d: %s is false\n", line, text);
    exit(EXIT_FAILURE);
}

static int errors;

static void count_error(MPI_File *file, int *code, ...)
{
    (void)file;
    errors += *code == MPI_ERR_ARG;
}

static void use_a_file(MPI_Comm comm, const char *name)
{
    int rank, ranks, served, items[ITEMS], all[2];
    char value[64];
    MPI_Errhandler handler;
    MPI_Datatype column;
    MPI_File file;
    MPI_Info info;

    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    MPI_Info_create(&info);
    MPI_Info_set(info, "romio_cb_write", "enable");
    MUST(MPI_File_open(comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, info,
                       &file) == MPI_SUCCESS);
    MPI_Info_free(&info);
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "weir_method", sizeof(value) - 1, value, &served);
    MPI_Info_free(&info);
    MUST(served);

    for (int i = 0; i < ITEMS; i++)
        items[i] = i * ranks + rank;
    MPI_Type_vector(ITEMS, 1, ranks, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_File_set_view(file, (MPI_Offset)sizeof(int) * rank, MPI_INT, column, "native",
                      MPI_INFO_NULL);
    MPI_Type_free(&column);
    MUST(MPI_File_write_all(file, items, ITEMS, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MUST(MPI_File_read_at(file, 500, all, 2, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MUST(all[0] == 500 && all[1] == 501);

    errors = 0;
    MPI_File_create_errhandler(count_error, &handler);
    MPI_File_set_errhandler(file, handler);
    MPI_Errhandler_free(&handler);
    MUST(MPI_File_seek(file, -1, MPI_SEEK_SET) == MPI_ERR_ARG && errors == 1);
    MUST(MPI_File_close(&file) == MPI_SUCCESS);
    MUST(MPI_File_open(comm, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == MPI_ERR_NO_SUCH_FILE);
}

int main(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    char name[64];
    int id = getpid();

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "weir.test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Bcast(&id, 1, MPI_INT, 0, comm);
    snprintf(name, sizeof(name), "sessions-%d.data", id);
    use_a_file(comm, name);
    use_a_file(comm, name);
    MPI_Comm_free(&comm);
    return MPI_Session_finalize(&session);
}
#else
int main(void)
{
    puts("skipped: this MPI has no sessions");
    return 77;
}
#endif
