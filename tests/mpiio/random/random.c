/* Random requests, judged against MPI_Pack and POSIX reads.
 *
 * TEST_SEED chooses other requests, and TEST_TRIALS how many run for each number of ranks. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/calls.h"
#include "random/request.h"
#include "random/types.h"

enum {
    MOST_RANKS = 8
};

static uint64_t number_from(const char *variable, uint64_t fallback)
{
    const char *text = getenv(variable);

    return text ? strtoull(text, NULL, 0) : fallback;
}

static const struct call *choose_call(uint64_t *random, bool writes, bool collective)
{
    int count = 0;

    while (calls[count].name)
        count++;
    for (;;) {
        const struct call *call = &calls[random_between(random, 0, count - 1)];

        if (call->writes == writes && call_synchronizes(call) == collective &&
            (call->positioning == EXPLICIT || call->positioning == INDIVIDUAL))
            return call;
    }
}

/* Returns the bytes moved. */
static int64_t run_request(MPI_File file, const struct call *call, const struct request *request,
                           struct buffer buffer)
{
    MPI_Status status;
    struct transfer transfer = { file,           request->offset,      buffer.origin,
                                 request->count, request->memory_type, &status };
    bool from_bottom = request->seed % 4 == 0;

    if (from_bottom) {
        MPI_Aint address;

        MPI_Get_address(buffer.origin, &address);
        MPI_Type_create_hindexed(1, &request->count, &address, request->memory_type,
                                 &transfer.type);
        MPI_Type_commit(&transfer.type);
        transfer.buffer = MPI_BOTTOM;
        transfer.count = 1;
    }
    CHECK_OK(MPI_File_set_view(file, request->displacement, request->etype, request->filetype,
                               "native", MPI_INFO_NULL));
    bool succeeded = CHECK_OK(call_run_at(call, transfer));
    if (from_bottom)
        MPI_Type_free(&transfer.type);
    return succeeded ? status_bytes(&status) : -1;
}

static int64_t image_bytes_of_all(const struct test *test, const struct request *requests)
{
    int64_t most = 0;

    for (int rank = 0; rank < test->ranks; rank++)
        if (request_image_bytes(&requests[rank]) > most)
            most = request_image_bytes(&requests[rank]);
    return most;
}

/* Fills the file with a pattern that often ends among the requests' bytes. Returns its image. */
static uint8_t *prepare_file(const struct test *test, uint64_t *random, int64_t image_bytes,
                             int64_t *size_bytes)
{
    uint8_t *image = bytes_repeated(image_bytes, 0);

    *size_bytes =
        random_between(random, 0, 1) ? image_bytes : random_between(random, 0, image_bytes);
    bytes_fill_pattern(image, *size_bytes, random_next(random));
    disk_put(test, image, *size_bytes);
    return image;
}

static void try_write(const struct test *test, MPI_File file, const struct call *call,
                      uint64_t *random, const struct request *requests)
{
    const struct request *mine = &requests[test->rank];
    int64_t end = image_bytes_of_all(test, requests);
    int64_t old_bytes;
    uint8_t *image = prepare_file(test, random, end, &old_bytes);
    uint8_t *stream = bytes_pattern(mine->size_bytes, mine->seed);
    struct buffer buffer = request_buffer(mine, stream, mine->size_bytes);

    CHECK_EQUAL(run_request(file, call, mine, buffer), mine->size_bytes);
    free(buffer.bytes);
    free(stream);
    for (int rank = 0; test->rank == 0 && rank < test->ranks; rank++) {
        stream = bytes_pattern(requests[rank].size_bytes, requests[rank].seed);
        request_scatter(&requests[rank], stream, image);
        free(stream);
    }
    while (test->rank == 0 && end > old_bytes && image[end - 1] == 0)
        end--;
    CHECK_DISK(test, image, end);
    free(image);
}

static void try_read(const struct test *test, MPI_File file, const struct call *call,
                     uint64_t *random, const struct request *requests)
{
    const struct request *mine = &requests[test->rank];
    int64_t size_bytes;
    uint8_t *image = prepare_file(test, random, image_bytes_of_all(test, requests), &size_bytes);
    uint8_t *stream = request_gather(mine, image);
    /* The image holds zeros only beyond the end of the file. */
    int present_bytes = (int)strnlen((const char *)stream, mine->size_bytes);
    struct buffer expected = request_buffer(mine, stream, present_bytes);
    struct buffer buffer = request_buffer(mine, stream, 0);

    CHECK_EQUAL(run_request(file, call, mine, buffer), present_bytes);
    CHECK_BYTES(buffer.bytes, expected.bytes, buffer.size_bytes);
    free(buffer.bytes);
    free(expected.bytes);
    free(stream);
    free(image);
}

static void run_trials(const struct test *test)
{
    uint64_t seed = number_from("TEST_SEED", 1);
    uint64_t trials = number_from("TEST_TRIALS", 4) * (test->ranks == 1 ? 4 : 1);
    uint64_t random =
        seed << 16 | (test->method - methods) << 8 | (test->site - sites) << 4 | test->ranks;
    MPI_File files[2];

    files[true] = file_open(test, CREATE_RDWR, "");
    files[false] = file_open(test, MPI_MODE_RDONLY, "");
    for (uint64_t trial = 0; trial < trials; trial++) {
        bool writes = trial % 2 == 0;
        bool collective = test->method->aggregates || trial / 2 % 2;
        struct request requests[MOST_RANKS];

        requests_create(test, random_next(&random), writes, requests);
        const struct call *call =
            choose_call(&(uint64_t){ random_next(&random) }, writes, collective);
        check_step("TEST_SEED=%" PRIu64 ", %d ranks, trial %" PRIu64 ", %s", seed, test->ranks,
                   trial, call->name);
        (writes ? try_write : try_read)(test, files[writes], call, &random, requests);
        requests_destroy(test, requests);
    }
    file_close(&files[true]);
    file_close(&files[false]);
}

/* Each method meets every number of ranks at two of the four sites. */
static void requests_match_pack(const struct test *test)
{
    uint64_t turn = (test->method - methods) + (test->site - sites) / 2 + (test->site - sites);

    REQUIRE(test->ranks <= MOST_RANKS);
    for (int ranks = 1; ranks <= test->ranks; ranks++)
        if ((ranks + turn + number_from("TEST_SEED", 1)) % 2)
            test_on_ranks(test, ranks, run_trials);
}

static const struct test_case cases[] = {
    CASE(requests_match_pack, .repeat = EACH_METHOD | EACH_SITE),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
