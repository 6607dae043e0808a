/* MPI_THREAD_MULTIPLE: threads that share a handle, and threads with handles of their own. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "harness/harness.h"

enum {
    THREADS = 3,
    CALLS = 40,
};

struct worker {
    struct test test; /* with a communicator that joins the threads of this number */
    MPI_File file;    /* shared by the threads of a rank */
    int number;       /* among the threads of all ranks */
    int workers;
    const uint8_t *image;
    void (*work)(const struct worker *worker);
    pthread_barrier_t *start;
};

static void *run_worker(void *argument)
{
    const struct worker *worker = argument;

    pthread_barrier_wait(worker->start);
    worker->work(worker);
    return NULL;
}

static void run_threads(const struct test *test, MPI_File file, const uint8_t *image,
                        void (*work)(const struct worker *worker))
{
    struct worker workers[THREADS];
    pthread_t threads[THREADS];
    pthread_barrier_t start;

    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        workers[i] =
            (struct worker){ *test, file,  test->rank * THREADS + i, test->ranks * THREADS, image,
                             work,  &start };
        MPI_Comm_dup(test->comm, &workers[i].test.comm);
        REQUIRE(pthread_create(&threads[i], NULL, run_worker, &workers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&workers[i].test.comm);
    pthread_barrier_destroy(&start);
}

enum {
    CALL_BYTES = 50
};

/* The threads of a rank take turns within its view, with a fresh memory type for each call. */
static void write_and_read_through_one_handle(const struct worker *worker)
{
    uint8_t *mine =
        strided_gather(blocks_in_turn(&worker->test, 5, THREADS * CALLS * 10), worker->image);

    for (int64_t call = 0; call < CALLS; call++) {
        MPI_Offset offset = (call * THREADS + worker->number % THREADS) * CALL_BYTES;
        MPI_Datatype type = type_committed(type_spaced(CALL_BYTES, MPI_BYTE, CALL_BYTES));
        uint8_t again[CALL_BYTES] = { 0 };

        CHECK_OK(
            MPI_File_write_at(worker->file, offset, mine + offset, 1, type, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_read_at(worker->file, offset, again, 1, type, MPI_STATUS_IGNORE));
        CHECK_BYTES(again, mine + offset, CALL_BYTES);
        MPI_Type_free(&type);
    }
    free(mine);
}

static void threads_share_a_handle(const struct test *test)
{
    int size_bytes = test->ranks * THREADS * CALLS * CALL_BYTES;
    uint8_t *image = bytes_pattern(size_bytes, 1);
    MPI_File file = file_open(test, CREATE_RDWR, "");

    file_view_strided(file, blocks_in_turn(test, 5, 0));
    run_threads(test, file, image, write_and_read_through_one_handle);
    file_close(&file);
    CHECK_DISK(test, image, size_bytes);
    free(image);
}

/* Classic POSIX locks belong to the process, and would not keep these writers apart. */
static void open_write_and_close(const struct worker *worker)
{
    struct strided blocks = { worker->number * 9L, 9, worker->workers * 9L, 100 };
    MPI_File file = file_open(&worker->test, CREATE_RDWR, "");

    for (int call = 0; call < CALLS / 4; call++) {
        CHECK_OK(file_write_blocks(&worker->test, file, blocks, worker->image));
        blocks.start += blocks.count * blocks.stride_bytes;
    }
    file_close(&file);
}

static void threads_have_their_own_handles(const struct test *test)
{
    int size_bytes = test->ranks * THREADS * 900 * (CALLS / 4);
    uint8_t *image = bytes_pattern(size_bytes, 1);

    run_threads(test, MPI_FILE_NULL, image, open_write_and_close);
    CHECK_DISK(test, image, size_bytes);
    free(image);
}

static void append_records(const struct worker *worker, bool shared)
{
    for (int record = worker->number * CALLS; record < (worker->number + 1) * CALLS; record++)
        CHECK_OK((shared ? MPI_File_write_shared : MPI_File_write)(worker->file, &record, 1,
                                                                   MPI_INT, MPI_STATUS_IGNORE));
}

static void append_by_shared_pointer(const struct worker *worker)
{
    append_records(worker, true);
}

static void append_by_individual_pointer(const struct worker *worker)
{
    append_records(worker, false);
}

static int compare_ints(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void check_no_record_is_lost(const struct test *test, void (*append)(const struct worker *))
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    int total = test->ranks * THREADS * CALLS;
    int64_t size_bytes;

    run_threads(test, file, NULL, append);
    file_close(&file);
    MPI_Barrier(test->comm);
    int *records = (int *)disk_get(test, &size_bytes);
    if (CHECK_EQUAL(size_bytes, total * sizeof(int))) {
        qsort(records, total, sizeof(int), compare_ints);
        for (int i = 0; i < total; i++)
            CHECK_EQUAL(records[i], i);
    }
    free(records);
}

static void threads_share_the_shared_pointer(const struct test *test)
{
    check_no_record_is_lost(test, append_by_shared_pointer);
}

static void threads_share_the_individual_pointer(const struct test *test)
{
    check_no_record_is_lost(test, append_by_individual_pointer);
}

static void overwrite_the_same_blocks(const struct worker *worker)
{
    uint8_t buffer[16 * KIB];

    for (int call = 0; call < 5; call++) {
        memset(buffer, 1 + worker->number, sizeof(buffer));
        CHECK_OK(MPI_File_write_at(worker->file, 0, buffer, 16 * KIB, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_read_at(worker->file, 0, buffer, 16 * KIB, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK(bytes_all_equal(buffer, sizeof(buffer), buffer[0]));
    }
}

static void atomic_mode_holds_between_threads(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    file_view_strided(file, (struct strided){ 0, 16, 40, 0 });
    CHECK_OK(MPI_File_set_atomicity(file, 1));
    run_threads(test, file, NULL, overwrite_the_same_blocks);
    file_close(&file);
}

static const struct test_case cases[] = {
    CASE(threads_share_a_handle, .repeat = EACH_METHOD | EACH_SITE),
    CASE(threads_have_their_own_handles, .repeat = EACH_METHOD | EACH_SITE),
    CASE(threads_share_the_shared_pointer, .repeat = EACH_SITE),
    CASE(threads_share_the_individual_pointer, .ranks = 1),
    CASE(atomic_mode_holds_between_threads, .repeat = EACH_SITE),
};

int main(int argc, char **argv)
{
    test_allow_threads();
    return test_main(argc, argv, cases, LENGTH(cases));
}
