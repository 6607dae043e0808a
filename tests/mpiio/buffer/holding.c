/* What is held or read ahead, for how long, and who sees it meanwhile. */
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "buffer/unwatched.h"

#define FORCED "weir_buffer=on "
#define WHOLE ((int64_t)RECORDS * RECORD_BYTES)

static MPI_File hold_a_burst(const struct test *test, const char *hints)
{
    MPI_File file = file_open(test, CREATE_RDWR, hints);

    CHECK_OK(write_records(file, 0, 1, RECORDS));
    return file;
}

/* A burst ends after 50 times the cost of a call, which is milliseconds on a busy ceph-fuse. */
static useconds_t pause_us(const struct test *test)
{
    return disk_is_on_fuse(test) ? 500000 : 30000;
}

static void a_lone_write_is_in_the_file_at_once(const struct test *test)
{
    MPI_File file = hold_a_burst(test, "");

    CHECK(unwatched_await_size(test, WHOLE));
    for (int i = RECORDS; i < RECORDS + 8; i++) {
        usleep(pause_us(test));
        CHECK_OK(write_records(file, i, 1, i + 1));
        CHECK_EQUAL(unwatched_size(test), (i + 1L) * RECORD_BYTES);
    }
    file_close(&file);
}

/* A busy machine may pause the program, and so end a burst. */
static void a_burst_takes_few_calls_and_reaches_the_file_by_itself(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "weir_method=plain");

    pwrites = 0;
    for (int i = 0; i < 4; i++)
        CHECK_OK(write_records(file, 0, 1, RECORDS));
    CHECK(pwrites < RECORDS);
    CHECK(unwatched_await_size(test, WHOLE));
    file_close(&file);
    CHECK_DISK(test, records_image(), WHOLE);
}

static void nothing_is_held_when_off_atomic_or_shared(const struct test *test)
{
    MPI_File file = hold_a_burst(test, "weir_buffer=off");

    CHECK_EQUAL(unwatched_size(test), WHOLE);
    file_close(&file);

    file = file_open(test, MPI_MODE_RDWR | MPI_MODE_APPEND, FORCED);
    CHECK_OK(
        MPI_File_write_shared(file, records_image(), RECORD_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_EQUAL(unwatched_size(test), WHOLE + RECORD_BYTES);
    CHECK_OK(MPI_File_set_atomicity(file, true));
    CHECK_OK(write_records(file, RECORDS, 1, RECORDS + 9));
    CHECK_EQUAL(unwatched_size(test), WHOLE + 9L * RECORD_BYTES);
    file_close(&file);
}

static void a_descriptor_of_the_programs_sees_every_write(const struct test *test)
{
    MPI_File file = hold_a_burst(test, FORCED);
    int fd = open(test->path, O_RDWR);
    uint8_t byte = 0;

    CHECK_EQUAL(lseek(fd, 0, SEEK_END), WHOLE);
    CHECK_OK(write_records(file, RECORDS, 1, 2 * RECORDS));
    CHECK_EQUAL(lseek(fd, 0, SEEK_END), 2 * WHOLE);

    CHECK_OK(read_records(file, 0, 1, 20));
    CHECK_EQUAL(pwrite(fd, &byte, 1, 20L * RECORD_BYTES), 1);
    byte = UNTOUCHED;
    CHECK_OK(MPI_File_read_at(file, 20L * RECORD_BYTES, &byte, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_EQUAL(byte, 0);
    close(fd);
    file_close(&file);
}

static void by_stat(const struct test *test)
{
    CHECK(stat(test->path, &(struct stat){ 0 }) == 0);
}

static void by_fork(const struct test *test)
{
    pid_t child = fork();

    if (child == 0)
        _exit(unwatched_size(test) == WHOLE ? EXIT_SUCCESS : EXIT_FAILURE);
    int status = -1;

    waitpid(child, &status, 0);
    CHECK_EQUAL(status, 0);
}

static void by_spawn(const struct test *test)
{
    pid_t child;

    (void)test;
    REQUIRE(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){ "true", NULL },
                        (char *[]){ NULL }) == 0);
    waitpid(child, NULL, 0);
}

static int (*early_send)(const void *, int, MPI_Datatype, int, int, MPI_Comm);

static void by_a_pointer_from_before_the_start(const struct test *test)
{
    early_send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, test->comm);
}

static void by_a_lookup_in_the_mpis_library(const struct test *test)
{
    Dl_info place;

    REQUIRE(dladdr(dlsym(RTLD_NEXT, "PMPI_Initialized"), &place));
    void *library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);

    ((int (*)(MPI_Comm))dlsym(library, "PMPI_Barrier"))(test->comm);
    dlclose(library);
}

static void these_calls_flush_first(const struct test *test)
{
    void (*const ways[])(const struct test *) = { by_stat, by_fork, by_spawn,
                                                  by_a_pointer_from_before_the_start,
                                                  by_a_lookup_in_the_mpis_library };
    int held = 0;

    for (int i = 0; i < LENGTH(ways); i++) {
        MPI_File file = hold_a_burst(test, FORCED);

        check_step("way %d", i);
        held += unwatched_size(test) < WHOLE;
        ways[i](test);
        CHECK_EQUAL(unwatched_size(test), WHOLE);
        file_close(&file);
        disk_remove(test);
    }
    CHECK(held > 0);
}

static void a_read_below_held_bytes_finds_a_hole(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, FORCED);
    uint8_t record[RECORD_BYTES] = { UNTOUCHED };
    MPI_Status status;

    CHECK_OK(write_records(file, 10, 1, 20));
    CHECK_OK(MPI_File_read_at(file, 0, record, RECORD_BYTES, MPI_BYTE, &status));
    CHECK_EQUAL(status_bytes(&status), RECORD_BYTES);
    CHECK(bytes_all_equal(record, RECORD_BYTES, 0));
    CHECK_OK(write_records(file, 20, 1, 30));
    CHECK_OK(MPI_File_set_size(file, 5));
    file_close(&file);
    CHECK_EQUAL(disk_size(test), 5);
}

static void more_than_fits_is_written_in_parts(const struct test *test)
{
    enum {
        PIECE = 48 * KIB,
        SIZE = 1000 * PIECE
    };
    uint8_t *image = bytes_pattern(SIZE, 2);
    MPI_File file = file_open(test, CREATE_RDWR, FORCED CLUSTER);

    for (int at = test->rank * PIECE; at < SIZE; at += (at < SIZE / 8 ? test->ranks : 1) * PIECE)
        CHECK_OK(MPI_File_write_at(file, at, image + at, PIECE, MPI_BYTE, MPI_STATUS_IGNORE));
    file_close(&file);
    CHECK_DISK(test, image, SIZE);
    free(image);
}

/* By default, only where calls are slow. */
static void a_burst_of_reads_takes_few_calls(const struct test *test)
{
    disk_put(test, records_image(), 4 * WHOLE);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, getenv("TEST_SLOW_CALLS") ? "" : FORCED);

    for (int step = 1; step <= 2; step++) {
        preads = 0;
        CHECK_OK(read_records(file, 0, step, 4 * RECORDS));
        CHECK(preads < RECORDS);
    }
    file_close(&file);
}

static void a_burst_that_always_ends_early_is_not_read_ahead(const struct test *test)
{
    enum {
        BURSTS = 100,
        CALLS = 5,
        STEP = 2000
    };

    disk_put(test, records_image(), 4 * WHOLE);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "");

    pread_bytes = 0;
    for (int i = 0; i < BURSTS; i++)
        CHECK_OK(read_records(file, STEP - 20 * i, 1, STEP - 20 * i + CALLS));
    CHECK(pread_bytes < 4 * MIB);
    file_close(&file);
}

static void a_reader_that_polls_sees_a_change(const struct test *test)
{
    disk_put(test, records_image(), WHOLE);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, FORCED);
    uint8_t record[RECORD_BYTES];
    MPI_Status status;

    CHECK_OK(read_records(file, 0, 1, 20));
    preads = 0;
    CHECK_OK(read_records(file, 19, 1, 20));
    CHECK_EQUAL(preads, 1);
    CHECK_OK(read_records(file, 20, 1, RECORDS));
    preads = 0;
    CHECK_OK(MPI_File_read_at(file, WHOLE, record, RECORD_BYTES, MPI_BYTE, &status));
    CHECK(status_bytes(&status) == 0 && preads > 0);
    file_close(&file);
}

static void an_error_comes_from_the_next_call_and_the_sync(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, FORCED);
    int expected = test->rank == 0 ? MPI_ERR_IO : MPI_SUCCESS;

    limit_file_size(test->rank == 0 ? RECORD_BYTES : -1);
    CHECK_OK(write_records(file, test->rank * 9, 1, test->rank * 9 + 9));
    MPI_Barrier(test->comm);
    limit_file_size(-1);
    CHECK_CLASS(write_records(file, 100, 1, 101), expected);
    CHECK_OK(write_records(file, 100, 1, 101));
    CHECK_CLASS(MPI_File_sync(file), MPI_ERR_IO);

    limit_file_size(test->rank == 0 ? RECORD_BYTES : -1);
    CHECK_OK(write_records(file, 200 + test->rank * 9, 1, 209 + test->rank * 9));
    CHECK_CLASS(MPI_File_close(&file), MPI_ERR_IO);
    limit_file_size(-1);
}

static const struct test_case cases[] = {
    CASE(a_lone_write_is_in_the_file_at_once, .ranks = 1),
    CASE(a_burst_takes_few_calls_and_reaches_the_file_by_itself, .ranks = 1),
    CASE(nothing_is_held_when_off_atomic_or_shared, .ranks = 1),
    CASE(a_descriptor_of_the_programs_sees_every_write, .ranks = 1),
    CASE(these_calls_flush_first, .ranks = 1),
    CASE(a_read_below_held_bytes_finds_a_hole, .ranks = 1),
    CASE(more_than_fits_is_written_in_parts),
    CASE(a_burst_of_reads_takes_few_calls),
    CASE(a_burst_that_always_ends_early_is_not_read_ahead, .ranks = 1),
    CASE(a_reader_that_polls_sees_a_change, .ranks = 1),
    CASE(an_error_comes_from_the_next_call_and_the_sync),
};

int main(int argc, char **argv)
{
    early_send = MPI_Send;
    return test_main(argc, argv, cases, LENGTH(cases));
}
