/* Runs a table of cases on the ranks of MPI_COMM_WORLD.
 *
 *     mpiexec -n N weir run PROGRAM [PATTERN...]
 *
 * A pattern is a glob for CASE, or for CASE/METHOD/SITE. Files go to a fresh folder below TEST_DIR
 * (default: the current one), and their names get TEST_FILE_PREFIX in front.
 */
#ifndef WEIR_TESTS_HARNESS_H
#define WEIR_TESTS_HARNESS_H

#include "harness/bytes.h"
#include "harness/check.h"
#include "harness/files.h"
#include "harness/setups.h"

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum {
    EXIT_SKIPPED = 77
};

struct test {
    MPI_Comm comm;
    int rank;
    int ranks;
    const char *path; /* for POSIX calls; absent when the case starts */
    const char *name; /* the same file, for MPI calls */
    bool in_memory;   /* the name starts with mem: */
    const struct method *method;
    const struct site *site;
};

enum repeat {
    EACH_METHOD = 1,
    EACH_SITE = 2,
    ON_DISK = 4,   /* it is about the file system, which a mem: name does not reach */
    IN_MEMORY = 8, /* and the converse */
};

struct test_case {
    const char *name;
    void (*run)(const struct test *test);
    int ranks;       /* 0 means all */
    unsigned repeat; /* enum repeat */
};

#define CASE(function, ...)                                                                        \
    {                                                                                              \
        .name = #function, .run = function, __VA_ARGS__                                            \
    }

/* Before test_main: asks for MPI_THREAD_MULTIPLE. */
void test_allow_threads(void);

/* Starts and ends MPI. Returns 1 if a case failed, else 77 if one was skipped. */
int test_main(int argc, char **argv, const struct test_case *cases, int case_count);

/* Marks the running case as skipped; the case must then return on all its ranks. */
void test_skip(const char *reason);

/* The same file, for this rank alone. */
struct test test_alone(const struct test *test);

/* Collective. Runs `step` on the first `ranks` ranks while the others sleep. */
void test_on_ranks(const struct test *test, int ranks, void (*step)(const struct test *test));

#endif
