/* Many centres forbid io_uring, as this program does for itself. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "forbid.h"
#include "harness/report.h"

static void threads_serve_instead(const struct test *test)
{
    struct strided blocks = blocks_in_turn(test, 9000, 20);
    int size_bytes = test->ranks * strided_size(blocks);
    uint8_t *image = bytes_pattern(size_bytes, 1);
    MPI_File file = file_open(test, CREATE_RDWR, WITH_REPORT);
    struct report report;

    CHECK(syscall(SYS_io_uring_setup, 1, NULL) < 0 && errno == EPERM);
    CHECK_OK(file_write_blocks(test, file, blocks, image));
    CHECK_DISK(test, image, size_bytes);
    file_check_blocks(test, file, blocks, image);
    report_close(test, &file, &report);
    if (test->method == &methods[METHOD_DIRECT]) {
        /* A direct write needs locks to keep buffered writers out of its folios. */
        CHECK_EQUAL(report_bytes(&report, "write", test->site->has_locks ? "direct" : "plain"),
                    size_bytes);
        CHECK_EQUAL(report_bytes(&report, "read", "direct"), size_bytes);
    }
    free(image);
}

static const struct test_case cases[] = {
    CASE(threads_serve_instead, .repeat = EACH_METHOD | EACH_SITE),
};

int main(int argc, char **argv)
{
    if (!forbid_io_uring()) {
        perror("skipped: cannot install a seccomp filter");
        return EXIT_SKIPPED;
    }
    return test_main(argc, argv, cases, LENGTH(cases));
}
