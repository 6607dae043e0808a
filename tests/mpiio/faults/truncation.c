/* Someone else cuts a mapped file short, and the program has a SIGBUS handler of its own. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/report.h"

#define MAPPED "weir_method=map" WITH_REPORT

enum {
    FILE_BYTES = 2 * MIB,
    HALF = FILE_BYTES / 2,
    PAGE = 64 * KIB, /* a multiple of every page size */
};

static const struct strided every_other = { 0, 8, 16, FILE_BYTES / 16 };

/* The program's own mapping, of an empty file that its handler then grows. */
static struct {
    int fd;
    uint8_t *bytes;
    volatile sig_atomic_t faults;
} own;

static void on_own_fault(int signal_number, siginfo_t *info, void *context)
{
    static const char complaint[] = "the program's handler got a fault that is not its own\n";

    (void)signal_number, (void)context;
    if ((uintptr_t)info->si_addr - (uintptr_t)own.bytes >= PAGE || ftruncate(own.fd, PAGE) < 0)
        _exit(write(STDOUT_FILENO, complaint, sizeof(complaint) - 1) < 0 ? 2 : 1);
    own.faults++;
}

static void handle(int signal_number, void (*handler)(int, siginfo_t *, void *),
                   struct sigaction *earlier)
{
    struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO };

    REQUIRE(sigaction(signal_number, &action, earlier) == 0);
}

static MPI_File open_mapped(const struct test *test, const uint8_t *image)
{
    disk_put(test, image, FILE_BYTES);
    MPI_File file = file_open(test, MPI_MODE_RDWR, MAPPED);
    file_check_blocks(test, file, every_other, image);
    return file;
}

static void close_mapped(const struct test *test, MPI_File *file)
{
    struct report report;

    report_close(test, file, &report);
    CHECK(report_bytes(&report, "read", "map") >= HALF);
}

static int64_t view_bytes_below(int64_t size_bytes)
{
    return size_bytes / 16 * 8 + (size_bytes % 16 < 8 ? size_bytes % 16 : 8);
}

static void reads_after_a_cut_are_short(const struct test *test)
{
    /* A cut inside a page raises no signal; the bytes after it read as zeros. */
    static const int64_t cuts[] = { FILE_BYTES - 20, HALF + 100, HALF, 3, 0 };
    uint8_t *image = bytes_pattern(FILE_BYTES, 1);
    uint8_t *expected = strided_gather(every_other, image);
    MPI_File file = open_mapped(test, image);

    for (int i = 0; i < LENGTH(cuts); i++) {
        int64_t left = view_bytes_below(cuts[i]);
        uint8_t *buffer = bytes_repeated(HALF, UNTOUCHED);
        MPI_Status status;

        check_step("cut at %ld", (long)cuts[i]);
        REQUIRE(truncate(test->path, cuts[i]) == 0);
        CHECK_OK(MPI_File_read_at(file, left, buffer, 4, MPI_BYTE, &status));
        CHECK_EQUAL(status_bytes(&status), 0);
        CHECK_OK(MPI_File_read_at(file, 0, buffer, HALF, MPI_BYTE, &status));
        CHECK_EQUAL(status_bytes(&status), left);
        CHECK_BYTES(buffer, expected, left);
        CHECK(bytes_all_equal(buffer + left, HALF - left, UNTOUCHED));
        free(buffer);
    }
    close_mapped(test, &file);
    free(expected);
    free(image);
}

static void writes_after_a_cut_grow_the_file(const struct test *test)
{
    static const int64_t cuts[] = { FILE_BYTES - 30, HALF + 100, 0 };
    uint8_t *image = bytes_pattern(FILE_BYTES, 1);
    MPI_File file = open_mapped(test, image);

    for (int i = 0; i < LENGTH(cuts); i++) {
        uint8_t *expected = bytes_repeated(FILE_BYTES, 0);

        check_step("cut at %ld", (long)cuts[i]);
        bytes_fill_pattern(expected, cuts[i], 1);
        bytes_fill_pattern(expected + FILE_BYTES - 16, 8, 2);
        REQUIRE(truncate(test->path, cuts[i]) == 0);
        CHECK_OK(MPI_File_write_at(file, HALF - 8, expected + FILE_BYTES - 16, 8, MPI_BYTE,
                                   MPI_STATUS_IGNORE));
        CHECK_DISK(test, expected, FILE_BYTES - 8);
        free(expected);
    }
    close_mapped(test, &file);
    free(image);
}

/* A protected page in the caller's buffer stops the copy, so the cut surely falls inside a call. */
static struct {
    int fd;
    int64_t cut;
    void *page;
    volatile sig_atomic_t sprung;
} trap;

static void spring_trap(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number, (void)info, (void)context;
    if (trap.sprung++ || ftruncate(trap.fd, trap.cut) < 0 ||
        mprotect(trap.page, PAGE, PROT_READ | PROT_WRITE) < 0)
        abort();
}

static void cut_during_call(const struct test *test, int64_t cut, bool writes)
{
    uint8_t *image = bytes_pattern(FILE_BYTES, 1);
    uint8_t *buffer = mmap(NULL, HALF, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_File file = open_mapped(test, image);
    struct sigaction earlier;
    MPI_Status status;
    int64_t size_bytes;

    check_step("cut at %ld", (long)cut);
    REQUIRE(buffer != MAP_FAILED);
    bytes_fill_pattern(buffer, HALF, 2);
    trap.fd = open(test->path, O_WRONLY);
    trap.cut = cut;
    trap.page = buffer + PAGE;
    trap.sprung = 0;
    handle(SIGSEGV, spring_trap, &earlier);
    REQUIRE(mprotect(trap.page, PAGE, PROT_NONE) == 0);
    CHECK_OK(writes ? MPI_File_write_at(file, 0, buffer, HALF, MPI_BYTE, &status)
                    : MPI_File_read_at(file, 0, buffer, HALF, MPI_BYTE, &status));
    sigaction(SIGSEGV, &earlier, NULL);
    CHECK_EQUAL(trap.sprung, 1);
    CHECK_EQUAL(status_bytes(&status), writes ? HALF : view_bytes_below(cut));

    /* A write may count as earlier or later than the cut; the bytes below it are the same. */
    uint8_t *after = disk_get(test, &size_bytes);
    REQUIRE(size_bytes >= cut);
    uint8_t *kept = strided_gather((struct strided){ 0, 8, 16, cut / 16 }, after);
    CHECK_BYTES(buffer, kept, cut / 16 * 8);
    close_mapped(test, &file);
    close(trap.fd);
    munmap(buffer, HALF);
    free(kept);
    free(after);
    free(image);
}

static void a_cut_during_a_read_shortens_it(const struct test *test)
{
    cut_during_call(test, HALF, false);
    cut_during_call(test, HALF + 100, false);
    cut_during_call(test, FILE_BYTES - 100, false);
}

static void a_cut_during_a_write_is_survived(const struct test *test)
{
    cut_during_call(test, HALF, true);
    cut_during_call(test, HALF + 100, true);
}

static void check_own_faults_arrive(const struct test *test, MPI_File file, const uint8_t *image)
{
    own.faults = 0;
    REQUIRE(ftruncate(own.fd, 0) == 0);
    *(volatile uint8_t *)own.bytes = 1;
    CHECK_EQUAL(own.faults, 1);

    check_step("as the buffer of a mapped read");
    REQUIRE(ftruncate(own.fd, 0) == 0);
    CHECK_OK(MPI_File_read_at(file, 0, own.bytes, 4 * KIB, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_EQUAL(own.faults, 2);
    CHECK_BYTES(own.bytes + 8, image + 16, 8);
    CHECK_DISK(test, image, FILE_BYTES);
}

static void the_program_gets_its_own_faults(const struct test *test)
{
    uint8_t *image = bytes_pattern(FILE_BYTES, 1);
    MPI_File file = open_mapped(test, image);
    struct sigaction earlier;

    check_own_faults_arrive(test, file, image);
    check_step("with a handler set after the open");
    handle(SIGBUS, on_own_fault, &earlier);
    check_own_faults_arrive(test, file, image);
    sigaction(SIGBUS, &earlier, NULL);
    close_mapped(test, &file);
    free(image);
}

static void a_new_handler_and_a_new_size_amid_small_calls(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, WITH_REPORT);
    struct sigaction earlier;
    struct report report;

    CHECK_OK(MPI_File_set_size(file, FILE_BYTES));
    for (int call = 0; call < 200; call++) {
        if (call == 100) {
            handle(SIGBUS, on_own_fault, &earlier);
            CHECK_OK(MPI_File_set_size(file, 0));
        }
        CHECK_OK(MPI_File_write_at(file, 8L * call, "12345678", 8, MPI_CHAR, MPI_STATUS_IGNORE));
    }
    CHECK_EQUAL(file_size(file), 1600);
    report_close(test, &file, &report);
    CHECK(report_bytes(&report, "write", "map") > 0);
    sigaction(SIGBUS, &earlier, NULL);
}

static const struct test_case cases[] = {
    CASE(reads_after_a_cut_are_short, .ranks = 1),
    CASE(writes_after_a_cut_grow_the_file, .ranks = 1),
    CASE(a_cut_during_a_read_shortens_it, .ranks = 1),
    CASE(a_cut_during_a_write_is_survived, .ranks = 1),
    CASE(the_program_gets_its_own_faults, .ranks = 1),
    CASE(a_new_handler_and_a_new_size_amid_small_calls, .ranks = 1),
};

int main(int argc, char **argv)
{
    own.fd = memfd_create("own", 0);
    own.bytes = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, own.fd, 0);
    REQUIRE(own.bytes != MAP_FAILED);
    handle(SIGBUS, on_own_fault, NULL);
    return test_main(argc, argv, cases, LENGTH(cases));
}
