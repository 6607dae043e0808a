/* Nonblocking and split calls. Run with and without WEIR_BACKGROUND. */
#include <stdlib.h>
#include <string.h>

#include "harness/harness.h"
#include "harness/report.h"

static void the_environment_chooses_the_mode(const struct test *test)
{
    const char *background = getenv("WEIR_BACKGROUND");
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK_TEXT(file_hint(file, "weir_background").value, background ? background : "auto");
    file_close(&file);
}

static void many_requests_may_be_pending(const struct test *test)
{
    enum {
        REQUESTS = 24,
        BYTES = 3000
    };
    struct strided blocks = blocks_in_turn(test, 100, REQUESTS * BYTES / 100);
    uint8_t *image = bytes_pattern(test->ranks * REQUESTS * BYTES, 1);
    uint8_t *mine = strided_gather(blocks, image);
    uint8_t *again = bytes_repeated(REQUESTS * BYTES, UNTOUCHED);
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Request requests[REQUESTS];
    MPI_Status statuses[REQUESTS];

    file_view_strided(file, blocks);
    for (int i = 0; i < REQUESTS; i++) {
        CHECK_OK((i % 2 ? MPI_File_iwrite : MPI_File_iwrite_all)(file, mine + i * BYTES, BYTES,
                                                                 MPI_BYTE, &requests[i]));
        CHECK_EQUAL(file_position(file), (i + 1) * BYTES);
    }
    CHECK_OK(MPI_Waitall(REQUESTS, requests, statuses));
    CHECK_DISK(test, image, test->ranks * REQUESTS * BYTES);

    for (int i = 0; i < REQUESTS; i++)
        CHECK_OK((i % 2 ? MPI_File_iread_at : MPI_File_iread_at_all)(
            file, i * BYTES, again + i * BYTES, BYTES, MPI_BYTE, &requests[i]));
    for (int i = REQUESTS - 1; i >= 0; i--) {
        for (int done = 0; !done;)
            REQUIRE(CHECK_OK(MPI_Test(&requests[i], &done, &statuses[i])));
        CHECK(requests[i] == MPI_REQUEST_NULL);
        CHECK_EQUAL(status_bytes(&statuses[i]), BYTES);
    }
    CHECK_BYTES(again, mine, REQUESTS * BYTES);
    file_close(&file);
    free(again);
    free(mine);
    free(image);
}

/* Rank 1 starts only on a message that rank 0 sends after it has started. */
static void a_collective_start_does_not_wait_for_others(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    char text[4] = "";

    file_view_strided(file, blocks_in_turn(test, 1, 0));
    for (int reads = 0; reads < 2; reads++) {
        MPI_Request request;

        if (test->rank == 1)
            MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, test->comm, MPI_STATUS_IGNORE);
        CHECK_OK(
            reads ? MPI_File_iread_at_all(file, 0, text, 3, MPI_CHAR, &request)
                  : MPI_File_iwrite_all(file, test->rank ? "bdf" : "ace", 3, MPI_CHAR, &request));
        if (test->rank == 0)
            MPI_Ssend(NULL, 0, MPI_BYTE, 1, 0, test->comm);
        CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        CHECK_DISK(test, "abcdef", 6);
    }
    CHECK_TEXT(text, test->rank ? "bdf" : "ace");
    file_close(&file);
}

/* Without locks each piece would take a call, so the ranks wait up to a second for each other. */
static void ranks_that_start_together_aggregate(const struct test *test)
{
    struct strided blocks = blocks_in_turn(test, 1, 500000);
    uint8_t *image = bytes_pattern(test->ranks * blocks.count, 1);
    uint8_t *mine = strided_gather(blocks, image);
    MPI_File file = file_open(test, CREATE_RDWR,
                              "weir_fs=network weir_locks=none weir_background=false" WITH_REPORT);
    struct report report;
    MPI_Request request;

    file_view_strided(file, blocks);
    CHECK_OK(MPI_File_iwrite_all(file, mine, strided_size(blocks), MPI_BYTE, &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    report_close(test, &file, &report);
    CHECK_EQUAL(report_bytes(&report, "write", "aggregate"), test->ranks * blocks.count);
    CHECK_DISK(test, image, test->ranks * blocks.count);
    free(mine);
    free(image);
}

static void the_type_may_be_freed_while_pending(const struct test *test)
{
    struct strided blocks = { 0, 8, 16, 64 * KIB };
    uint8_t *memory = bytes_pattern(MIB, 1);
    uint8_t *expected = strided_gather(blocks, memory);
    MPI_Datatype type = type_committed(type_spaced(8, MPI_BYTE, 16));
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Request request;

    CHECK_OK(MPI_File_iwrite(file, memory, (int)blocks.count, type, &request));
    MPI_Type_free(&type);
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_DISK(test, expected, strided_size(blocks));
    file_close(&file);
    free(expected);
    free(memory);
}

static void file_requests_mix_with_messages(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Request requests[2];
    MPI_Status status;
    int cancelled;
    int index;

    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, test->comm, &requests[0]);
    CHECK_OK(MPI_File_iwrite_shared(file, "abc", 3, MPI_CHAR, &requests[1]));
    CHECK_OK(MPI_Waitany(2, requests, &index, &status));
    CHECK_EQUAL(index, 1);
    CHECK_EQUAL(status_bytes(&status), 3);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(!cancelled);
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, test->comm);
    CHECK_OK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    file_close(&file);
}

static void close_completes_a_freed_request(const struct test *test)
{
    uint8_t *image = bytes_pattern(4 * MIB, 1);
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Request request;

    CHECK_OK(MPI_File_iwrite(file, image, 4 * MIB, MPI_BYTE, &request));
    CHECK_OK(MPI_Request_free(&request));
    file_close(&file);
    CHECK_DISK(test, image, 4 * MIB);
    free(image);
}

static void split_calls_must_pair_up(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    char text[] = "abc";
    MPI_Status status;

    CHECK_CLASS(MPI_File_write_all_end(file, text, &status), MPI_ERR_IO);
    CHECK_CLASS(MPI_File_read_at_all_end(file, text, &status), MPI_ERR_IO);
    CHECK_CLASS(MPI_File_read_ordered_end(file, text, &status), MPI_ERR_IO);

    CHECK_OK(MPI_File_write_all_begin(file, text, 3, MPI_CHAR));
    CHECK_CLASS(MPI_File_write_at_all_begin(file, 0, "XYZW", 4, MPI_CHAR), MPI_ERR_IO);
    CHECK_CLASS(MPI_File_write_ordered_begin(file, "XYZW", 4, MPI_CHAR), MPI_ERR_IO);
    CHECK_OK(MPI_File_write_all_end(file, text, &status));
    CHECK_EQUAL(status_bytes(&status), 3);
    CHECK_CLASS(MPI_File_write_all_end(file, text, &status), MPI_ERR_IO);
    CHECK_DISK(test, "abc", 3);
    file_close(&file);
}

static void each_handle_has_its_own_split_call(const struct test *test)
{
    MPI_File files[] = { file_open(test, CREATE_RDWR, ""), file_open(test, CREATE_RDWR, "") };
    static const char *const texts[] = { "a", "bc" };
    MPI_Status status;

    for (int i = 0; i < 2; i++)
        CHECK_OK(MPI_File_write_at_all_begin(files[i], i, texts[i], i + 1, MPI_CHAR));
    for (int i = 0; i < 2; i++) {
        CHECK_OK(MPI_File_write_at_all_end(files[i], texts[i], &status));
        CHECK_EQUAL(status_bytes(&status), i + 1);
        file_close(&files[i]);
    }
    CHECK_DISK(test, "abc", 3);
}

static const struct test_case cases[] = {
    CASE(the_environment_chooses_the_mode),
    CASE(many_requests_may_be_pending, .repeat = EACH_METHOD | EACH_SITE),
    CASE(a_collective_start_does_not_wait_for_others, .ranks = 2,
         .repeat = EACH_METHOD | EACH_SITE),
    CASE(ranks_that_start_together_aggregate, .repeat = ON_DISK),
    CASE(the_type_may_be_freed_while_pending, .ranks = 1),
    CASE(file_requests_mix_with_messages, .ranks = 1),
    CASE(close_completes_a_freed_request, .ranks = 1),
    CASE(split_calls_must_pair_up),
    CASE(each_handle_has_its_own_split_call),
};

int main(int argc, char **argv)
{
    if (getenv("WEIR_BACKGROUND") && !getenv("TEST_ONE_THREAD"))
        test_allow_threads();
    return test_main(argc, argv, cases, LENGTH(cases));
}
