/* What the benchmark's programs share: arguments, memory and ways to stop. */
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

#include <stddef.h>
#include <stdint.h>

#include "common/option.h"
#include "common/units.h"

enum program_status {
    PROGRAM_FAILED = 1,
    PROGRAM_MISUSED = 2,
    PROGRAM_WRONG = 3,    /* a step ended, but left wrong bytes */
    PROGRAM_SKIPPED = 77, /* this machine cannot make the measurement */
};

/* MPI counts are ints. */
#define PROGRAM_MOST_BYTES (2 * GIB - 1)

#define SIZE_OPTION .type = WEIR_OPT_NUMBER, .min = 1, .max = PROGRAM_MOST_BYTES
#define SWITCH_OPTION .type = WEIR_OPT_CHOICE, .choices = program_no_yes

extern const char *const program_no_yes[];

_Noreturn void program_stop(enum program_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Zeroed and already faulted in, so that no measurement pays for the pages. Never NULL. */
void *program_allocate(int64_t size_bytes);

/* Reads the leading KEY=VALUE arguments and returns the index of the first step. Stops with a list
 * of the options if there is none. */
int program_parse(int argc, char **argv, const struct weir_option *options, void *settings);

/* The index of `step` in the NULL-terminated `names`. */
int program_find_step(const char *step, const char *const *names);

/* One line for each repetition, which the driver reads. */
void program_report(const char *step, int64_t elapsed_ns, int64_t extra_memory_bytes);

/* Prints the line "paused", and waits for a line of input or its end. */
void program_pause(void);

#endif
