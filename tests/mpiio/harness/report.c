#include "harness/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void report_close(const struct test *test, MPI_File *file, struct report *report)
{
    int capture = memfd_create("report", 0);
    int original = dup(STDERR_FILENO);

    REQUIRE(capture >= 0 && original >= 0 && dup2(capture, STDERR_FILENO) >= 0);
    file_close(file);
    REQUIRE(dup2(original, STDERR_FILENO) >= 0);
    memset(report, 0, sizeof(*report));
    ssize_t length = pread(capture, report->json, sizeof(report->json) - 1, 0);
    CHECK(test->rank == 0 ? length > 0 : length == 0);
    close(original);
    close(capture);
    MPI_Bcast(report, sizeof(*report), MPI_BYTE, 0, test->comm);
}

/* The first value of `key` at or after `json`; quotes inside strings are escaped, so none fits. */
static const char *find_value(const char *json, const char *key)
{
    char label[64];
    int length = snprintf(label, sizeof(label), "\"%s\":", key);
    const char *found = strstr(json, label);

    return found ? found + length + strspn(found + length, " ") : NULL;
}

static bool is_string(const char *value, const char *text)
{
    return value && strncmp(value + 1, text, strlen(text)) == 0 && value[1 + strlen(text)] == '"';
}

static int64_t find_number(const char *json, const char *key)
{
    const char *value = find_value(json, key);

    return value ? strtoll(value, NULL, 10) : -1;
}

int64_t report_bytes(const struct report *report, const char *op, const char *method)
{
    int64_t total = 0;

    for (const char *at = report->json; (at = find_value(at, "op"));)
        if (is_string(at, op) && is_string(find_value(at, "method"), method))
            total += find_number(at, "bytes");
    return total;
}

int64_t report_number(const struct report *report, const char *key)
{
    return find_number(report->json, key);
}
