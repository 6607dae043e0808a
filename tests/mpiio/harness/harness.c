#include "harness/harness.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum verdict {
    PASSED,
    SKIPPED,
    FAILED,
    NOT_RUN = -1,
};

static const char *skip_reason;
static int thread_level = MPI_THREAD_SINGLE;

void test_allow_threads(void)
{
    thread_level = MPI_THREAD_MULTIPLE;
}

void test_skip(const char *reason)
{
    skip_reason = reason;
}

struct test test_alone(const struct test *test)
{
    struct test alone = *test;

    alone.comm = MPI_COMM_SELF;
    alone.rank = 0;
    alone.ranks = 1;
    return alone;
}

/* Idle ranks would otherwise spin and take the cores from those at work. */
static void sleep_until_all_arrive(MPI_Comm comm)
{
    MPI_Request request;
    int arrived = 0;

    MPI_Ibarrier(comm, &request);
    while (MPI_Test(&request, &arrived, MPI_STATUS_IGNORE) == MPI_SUCCESS && !arrived)
        usleep(500);
}

void test_on_ranks(const struct test *test, int ranks, void (*step)(const struct test *test))
{
    struct test part = *test;

    REQUIRE(ranks <= test->ranks);
    part.ranks = ranks;
    MPI_Comm_split(test->comm, test->rank < ranks ? 0 : MPI_UNDEFINED, test->rank, &part.comm);
    if (part.comm != MPI_COMM_NULL) {
        step(&part);
        MPI_Comm_free(&part.comm);
    }
    sleep_until_all_arrive(test->comm);
}

static bool is_selected(char **patterns, const char *name, const char *full_name)
{
    for (char **pattern = patterns; *pattern; pattern++)
        if (fnmatch(*pattern, name, 0) == 0 || fnmatch(*pattern, full_name, 0) == 0)
            return true;
    return !patterns[0];
}

static int run_case(const struct test *world, const struct test_case *row, char **patterns)
{
    char full_name[256];

    snprintf(full_name, sizeof(full_name), "%s/%s/%s", row->name, world->method->name,
             world->site->name);
    if (!is_selected(patterns, row->name, full_name))
        return NOT_RUN;
    check_begin(world->rank, full_name);
    skip_reason = NULL;
    test_on_ranks(world, row->ranks ? row->ranks : world->ranks, row->run);
    if (world->rank == 0)
        disk_remove(world);

    int mine = check_failures() ? FAILED : skip_reason ? SKIPPED : PASSED;
    int verdict;
    MPI_Allreduce(&mine, &verdict, 1, MPI_INT, MPI_MAX, world->comm);
    if (verdict == SKIPPED && skip_reason)
        printf("skipped %s: %s\n", full_name, skip_reason);
    if (verdict != SKIPPED && world->rank == 0)
        printf("%s %s\n", verdict == PASSED ? "ok" : "FAILED", full_name);
    return verdict;
}

/* A memory file has no locks, and one way to move its bytes unless they are aggregated. */
static bool applies(const struct test *test, const struct test_case *row)
{
    if (!test->in_memory)
        return !(row->repeat & IN_MEMORY);
    return !(row->repeat & ON_DISK) && test->site->has_locks &&
           (test->method == &methods[METHOD_AUTO] || test->method->aggregates);
}

static int run_cases(struct test world, const struct test_case *cases, int case_count,
                     char **patterns)
{
    int worst = NOT_RUN;

    for (const struct test_case *row = cases; row < cases + case_count; row++)
        for (int method = 0; method < (row->repeat & EACH_METHOD ? METHOD_COUNT : 1); method++)
            for (int site = 0; site < (row->repeat & EACH_SITE ? SITE_COUNT : 1); site++) {
                world.method = &methods[method];
                world.site = &sites[site];
                int verdict = applies(&world, row) ? run_case(&world, row, patterns) : NOT_RUN;
                worst = verdict > worst ? verdict : worst;
            }
    return worst;
}

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);

    return value ? value : fallback;
}

int test_main(int argc, char **argv, const struct test_case *cases, int case_count)
{
    char folder[PATH_MAX];
    char path[PATH_MAX + 16];
    char name[PATH_MAX + 64];
    struct test world = { .comm = MPI_COMM_WORLD, .path = path, .name = name };
    static char line[BUFSIZ];
    int provided;

    check_begin(0, "start");
    MPI_Init_thread(&argc, &argv, thread_level, &provided);
    REQUIRE(provided >= thread_level);
    setvbuf(stdout, line, _IOLBF, sizeof(line));
    MPI_Comm_rank(world.comm, &world.rank);
    MPI_Comm_size(world.comm, &world.ranks);

    snprintf(folder, sizeof(folder), "%s/files-XXXXXX", variable_or("TEST_DIR", "."));
    REQUIRE(world.rank != 0 || mkdtemp(folder));
    MPI_Bcast(folder, sizeof(folder), MPI_CHAR, 0, world.comm);
    snprintf(path, sizeof(path), "%s/data", folder);
    snprintf(name, sizeof(name), "%s%s", variable_or("TEST_FILE_PREFIX", ""), path);
    world.in_memory = strncmp(name, "mem:", 4) == 0;

    int worst = run_cases(world, cases, case_count, argv + 1);
    check_begin(world.rank, "finish");
    REQUIRE(worst != NOT_RUN);
    MPI_Finalize();
    /* Also proves that the library leaves no side files behind. */
    REQUIRE(world.rank != 0 || rmdir(folder) == 0);
    if (worst == FAILED)
        return EXIT_FAILURE;
    /* MPICH ORs the ranks' statuses, so another rank's 77 would hide a failure of that check. */
    return worst == SKIPPED && world.rank == 0 ? EXIT_SKIPPED : EXIT_SUCCESS;
}
