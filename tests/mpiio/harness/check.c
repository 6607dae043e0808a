#include "harness/check.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    DEADLINE_SECONDS = 60,
    MOST_MESSAGES = 6,
};

static char place[512];
static int case_length;
static atomic_int failures;

static void on_deadline(int signal_number)
{
    static const char verdict[] = ": deadline passed\n";

    (void)signal_number;
    _exit(write(STDOUT_FILENO, place, strlen(place)) < 0 ||
                  write(STDOUT_FILENO, verdict, sizeof(verdict) - 1) < 0
              ? 2
              : 1);
}

void check_begin(int world_rank, const char *case_name)
{
    case_length = snprintf(place, sizeof(place), "rank %d: %.200s", world_rank, case_name);
    failures = 0;
    signal(SIGALRM, on_deadline);
    alarm(DEADLINE_SECONDS);
}

int check_failures(void)
{
    return failures;
}

void check_step(const char *format, ...)
{
    char step[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(step, sizeof(step), format, arguments);
    va_end(arguments);
    snprintf(place + case_length, sizeof(place) - case_length, " (%s)", step);
    alarm(DEADLINE_SECONDS);
}

__attribute__((format(printf, 2, 3))) static bool fail(struct check_source source,
                                                       const char *format, ...)
{
    char detail[2 * MPI_MAX_ERROR_STRING];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail, sizeof(detail), format, arguments);
    va_end(arguments);
    if (failures++ < MOST_MESSAGES)
        printf("%s: %s:%d: %s %s\n", place, basename(source.file), source.line, source.text,
               detail);
    return false;
}

bool check_true(struct check_source source, bool holds)
{
    return holds || fail(source, "is false");
}

bool check_equal(struct check_source source, int64_t actual, int64_t expected)
{
    return actual == expected || fail(source, "is %" PRId64 ", not %" PRId64, actual, expected);
}

bool check_text(struct check_source source, const char *actual, const char *expected)
{
    return strcmp(actual, expected) == 0 || fail(source, "is '%s', not '%s'", actual, expected);
}

bool check_bytes(struct check_source source, const void *actual, const void *expected,
                 int64_t size_bytes)
{
    const uint8_t *got = actual;
    const uint8_t *wanted = expected;
    int64_t first = 0;
    int64_t wrong = 0;

    if (memcmp(actual, expected, size_bytes) == 0)
        return true;
    for (int64_t i = 0; i < size_bytes; i++)
        if (got[i] != wanted[i] && wrong++ == 0)
            first = i;
    return fail(source, "has %" PRId64 " wrong bytes of %" PRId64 "; at %" PRId64 " %#x, not %#x",
                wrong, size_bytes, first, got[first], wanted[first]);
}

bool check_class(struct check_source source, int code, int expected_class)
{
    char actual_text[MPI_MAX_ERROR_STRING];
    char expected_text[MPI_MAX_ERROR_STRING];
    int actual_class;
    int length;

    MPI_Error_class(code, &actual_class);
    if (actual_class == expected_class)
        return true;
    MPI_Error_string(code, actual_text, &length);
    MPI_Error_string(expected_class, expected_text, &length);
    return fail(source, "gave '%s', not '%s'", actual_text, expected_text);
}

void check_abort(struct check_source source)
{
    failures = 0;
    fail(source, "is false; giving up");
    _exit(1);
}
