/* Large nonblocking calls run beside the program, at the lowest thread level. */
#include <stdlib.h>
#include <unistd.h>

#include "buffer/edges.h"
#include "buffer/unwatched.h"

enum {
    SIZE = 8 * MIB,
    TAG = 3
};

static void a_write_goes_on_while_messages_pass(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "weir_method=plain");
    uint8_t *bytes = bytes_pattern(SIZE, 1);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int done, index;

    writes_stall = true;
    CHECK_OK(MPI_File_iwrite_at(file, 0, bytes, SIZE, MPI_BYTE, &requests[0]));
    MPI_Irecv(NULL, 0, MPI_BYTE, !test->rank, TAG, test->comm, &requests[1]);
    MPI_Send(NULL, 0, MPI_BYTE, !test->rank, TAG, test->comm);
    CHECK_OK(MPI_Waitany(2, requests, &index, statuses));
    CHECK_EQUAL(index, 1);
    CHECK_OK(MPI_Testall(2, requests, &done, statuses));
    CHECK(!done);
    writes_stall = false;
    CHECK_OK(MPI_Waitall(2, requests, statuses));
    CHECK_EQUAL(status_bytes(&statuses[0]), SIZE);
    file_close(&file);
    CHECK_DISK(test, bytes, SIZE);
    free(bytes);
}

static void every_wait_and_test_completes_it(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    uint8_t *bytes = bytes_pattern(SIZE, 1);

    for (enum completion how = WAIT; how <= GET_STATUS; how++) {
        uint8_t *copy = bytes_repeated(SIZE, UNTOUCHED);
        MPI_Request request;
        MPI_Status status;

        check_step("way %d", how);
        CHECK_OK(MPI_File_iwrite_at(file, how, bytes, SIZE, MPI_BYTE, &request));
        CHECK_OK(complete(&request, how, &status));
        CHECK_EQUAL(status_bytes(&status), SIZE);
        CHECK_OK(complete(&request, WAIT, &status));
        CHECK_OK(MPI_File_iread_at(file, how, copy, SIZE, MPI_BYTE, &request));
        CHECK_OK(complete(&request, how, &status));
        CHECK_BYTES(copy, bytes, SIZE);
        CHECK_OK(complete(&request, WAIT, &status));
        free(copy);
    }
    file_close(&file);
    free(bytes);
}

static void every_wait_and_test_returns_its_failure(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    uint8_t *bytes = bytes_pattern(SIZE, 1);

    limit_file_size(KIB);
    for (enum completion how = WAIT; how < GET_STATUS; how++) {
        bool several = how == WAITALL || how == WAITSOME || how == TESTALL || how == TESTSOME;
        MPI_Request request;
        MPI_Status status;

        check_step("way %d", how);
        CHECK_OK(MPI_File_iwrite_at(file, 0, bytes, SIZE, MPI_BYTE, &request));
        CHECK_CLASS(complete(&request, how, &status), several ? MPI_ERR_IN_STATUS : MPI_ERR_IO);
        if (several)
            CHECK_CLASS(status.MPI_ERROR, MPI_ERR_IO);
        CHECK(request == MPI_REQUEST_NULL);
    }
    limit_file_size(-1);
    CHECK_CLASS(MPI_File_close(&file), MPI_ERR_IO);
    free(bytes);
}

static void a_failure_does_not_end_the_wait_for_others(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "weir_method=plain");
    uint8_t *bytes = bytes_pattern(SIZE, 1);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int done = false;

    limit_file_size(SIZE);
    CHECK_OK(MPI_File_iwrite_at(file, SIZE, bytes, SIZE, MPI_BYTE, &requests[0]));
    CHECK_OK(complete(&requests[0], GET_STATUS, statuses));
    writes_stall = true;
    CHECK_OK(MPI_File_iwrite_at(file, 0, bytes, SIZE, MPI_BYTE, &requests[1]));
    CHECK_OK(MPI_Testall(2, requests, &done, statuses));
    CHECK(!done);
    writes_stall = false;
    CHECK_CLASS(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_CLASS(statuses[0].MPI_ERROR, MPI_ERR_IO);
    CHECK_OK(statuses[1].MPI_ERROR);
    CHECK_EQUAL(status_bytes(&statuses[1]), SIZE);
    limit_file_size(-1);
    CHECK_CLASS(MPI_File_close(&file), MPI_ERR_IO);
    free(bytes);
}

static const struct test_case cases[] = {
    CASE(a_write_goes_on_while_messages_pass, .ranks = 2),
    CASE(every_wait_and_test_completes_it, .ranks = 1),
    CASE(every_wait_and_test_returns_its_failure, .ranks = 1),
    CASE(a_failure_does_not_end_the_wait_for_others, .ranks = 1),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
