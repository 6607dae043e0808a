/* An MPI program that does what its arguments say, in order, on all ranks:
 *
 *     create NAME | update NAME | open NAME      create also truncates; open is to read
 *     close | sync
 *     write KIB SEED | check KIB SEED            each rank takes its share of the pattern
 *     expect KIB SEED                            writes the pattern to ./expected
 *     shell COMMAND | die                        on rank 0
 *     limit KIB                                  files end there, as on a full disk
 *     rename OLD NEW                             on the last rank
 *     visit NAME KIB SEED                        see visit()
 *
 * A failed call prints its class and message, and gives status 3.
 */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <mpi.h>

static int rank, ranks, failed;

static void note(int code)
{
    char message[MPI_MAX_ERROR_STRING];
    int class, length;

    if (code == MPI_SUCCESS)
        return;
    MPI_Error_class(code, &class);
    MPI_Error_string(code, message, &length);
    fprintf(stderr, "%s: %s\n",
            class == MPI_ERR_NO_SPACE                ? "NO_SPACE"
            : class == MPI_ERR_FILE_IN_USE           ? "FILE_IN_USE"
            : class == MPI_ERR_UNSUPPORTED_OPERATION ? "UNSUPPORTED"
                                                     : "OTHER",
            message);
    failed = 1;
}

struct share {
    uint64_t *words;
    int64_t offset;
    int bytes;
};

static struct share pattern(char **arguments, int part, int parts)
{
    int64_t words = strtol(arguments[0], NULL, 10) * 128, seed = strtol(arguments[1], NULL, 10);
    int64_t first = words * part / parts, count = words * (part + 1) / parts - first;
    struct share share = { malloc(count * 8 + 1), first * 8, (int)count * 8 };

    if (!share.words)
        abort();
    for (int64_t i = 0; i < count; i++)
        share.words[i] = (uint64_t)(first + i + 1) * 0x9e3779b97f4a7c15U + seed;
    return share;
}

static void put(MPI_File file, struct share share)
{
    note(MPI_File_write_at(file, share.offset, share.words, share.bytes, MPI_BYTE,
                           MPI_STATUS_IGNORE));
    free(share.words);
}

static void check(MPI_File file, struct share share)
{
    char *found = calloc(1, share.bytes + 1);
    int code =
        MPI_File_read_at(file, share.offset, found, share.bytes, MPI_BYTE, MPI_STATUS_IGNORE);

    note(code);
    if (code == MPI_SUCCESS && (!found || memcmp(found, share.words, share.bytes) != 0)) {
        fputs("WRONG BYTES\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 4);
    }
    free(found);
    free(share.words);
}

/* Rank 0 reads and rewrites the whole file alone. The others stay out of MPI until it is done. */
static void visit(char **arguments)
{
    MPI_File file;

    for (int naps = 0; rank != 0 && access("visited", F_OK) < 0; naps++) {
        if (naps == 60000)
            abort();
        usleep(1000);
    }
    if (rank != 0)
        return;
    for (int writes = 0; writes < 2; writes++) {
        note(MPI_File_open(MPI_COMM_SELF, arguments[0], writes ? MPI_MODE_RDWR : MPI_MODE_RDONLY,
                           MPI_INFO_NULL, &file));
        if (writes)
            put(file, pattern(arguments + 1, 0, 1));
        check(file, pattern(arguments + 1, 0, 1));
        note(MPI_File_close(&file));
    }
    fclose(fopen("visited", "w"));
}

static void write_expected(char **arguments)
{
    struct share whole = pattern(arguments, 0, 1);
    FILE *stream = fopen("expected", "w");

    if (!stream || fwrite(whole.words, 1, whole.bytes, stream) != (size_t)whole.bytes)
        abort();
    fclose(stream);
    free(whole.words);
}

/* Returns how many arguments the verb took. */
static int act(const char *verb, char **arguments, MPI_File *file)
{
    int creates = strcmp(verb, "create") == 0;
    int writes = creates || strcmp(verb, "update") == 0;

    if (writes || strcmp(verb, "open") == 0) {
        note(MPI_File_open(MPI_COMM_WORLD, arguments[0],
                           writes ? MPI_MODE_CREATE | MPI_MODE_RDWR : MPI_MODE_RDONLY,
                           MPI_INFO_NULL, file));
        if (creates && !failed)
            note(MPI_File_set_size(*file, 0));
        return 1;
    }
    if (strcmp(verb, "write") == 0 || strcmp(verb, "check") == 0) {
        (*verb == 'w' ? put : check)(*file, pattern(arguments, rank, ranks));
        return 2;
    }
    if (strcmp(verb, "expect") == 0) {
        if (rank == 0)
            write_expected(arguments);
        return 2;
    }
    if (strcmp(verb, "shell") == 0) {
        failed = rank == 0 && system(arguments[0]) != 0; /* NOLINT(cert-env33-c) */
        return 1;
    }
    if (strcmp(verb, "visit") == 0) {
        visit(arguments);
        return 3;
    }
    if (strcmp(verb, "limit") == 0) {
        signal(SIGXFSZ, SIG_IGN);
        failed = setrlimit(RLIMIT_FSIZE, &(struct rlimit){ strtol(arguments[0], NULL, 10) * 1024,
                                                           RLIM_INFINITY }) < 0;
        return 1;
    }
    if (strcmp(verb, "rename") == 0) {
        if ((failed = rank == ranks - 1 && rename(arguments[0], arguments[1]) < 0))
            perror("rename");
        return 2;
    }
    if (strcmp(verb, "die") == 0)
        raise(SIGKILL);
    note(strcmp(verb, "sync") == 0 ? MPI_File_sync(*file) : MPI_File_close(file));
    return 0;
}

int main(int argc, char **argv)
{
    MPI_File file = MPI_FILE_NULL;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (char **word = argv + 1; *word && !failed; word++) {
        word += act(*word, word + 1, &file);
        MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return failed ? 3 : 0;
}
