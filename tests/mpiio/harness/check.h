/* Checks that report and carry on, so that the ranks of a case stay in step. Thread-safe. */
#ifndef WEIR_TESTS_CHECK_H
#define WEIR_TESTS_CHECK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <mpi.h>

struct check_source {
    const char *file;
    int line;
    const char *text;
};

#define SOURCE(text) ((struct check_source){ __FILE__, __LINE__, text })
#define CHECK(condition) check_true(SOURCE(#condition), condition)
#define CHECK_EQUAL(actual, expected) check_equal(SOURCE(#actual), actual, expected)
#define CHECK_TEXT(actual, expected) check_text(SOURCE(#actual), actual, expected)
#define CHECK_BYTES(actual, expected, size) check_bytes(SOURCE(#actual), actual, expected, size)
#define CHECK_CLASS(call, expected) check_class(SOURCE(#call), call, expected)
#define CHECK_OK(call) check_class(SOURCE(#call), call, MPI_SUCCESS)
/* For what a case cannot go on without: ends the job. */
#define REQUIRE(condition) ((condition) ? (void)0 : check_abort(SOURCE(#condition)))

bool check_true(struct check_source source, bool holds);
bool check_equal(struct check_source source, int64_t actual, int64_t expected);
bool check_text(struct check_source source, const char *actual, const char *expected);
bool check_bytes(struct check_source source, const void *actual, const void *expected,
                 int64_t size_bytes);
bool check_class(struct check_source source, int code, int expected_class);
_Noreturn void check_abort(struct check_source source);

/* Starts a case: forgets earlier failures and sets the deadline. */
void check_begin(int world_rank, const char *case_name);
int check_failures(void);

/* Names the step that follows, for failure messages, and renews the deadline. One thread only. */
void check_step(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
