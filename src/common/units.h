/* Sizes and times as people write and read them. Sizes have binary units. */
#ifndef WEIR_COMMON_UNITS_H
#define WEIR_COMMON_UNITS_H

#include <stdint.h>

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)

/* Reads "4096", "4K", "4MiB" or "4 mb". Returns 0, -EINVAL or -ERANGE. */
int weir_size_parse(const char *text, int64_t *bytes);

/* Returned by value, so that it can be an argument of printf. */
struct weir_size_text {
    char text[24];
};

/* "64 B", "1.5 MiB". */
struct weir_size_text weir_size_format(int64_t bytes);

/* Reads "500ms", "1.5s", "10m" or "2h". Returns 0, -EINVAL or -ERANGE. */
int weir_duration_parse(const char *text, int64_t *ns);

/* In the largest unit that it is a multiple of: "500ms", "10m". */
struct weir_size_text weir_duration_format(int64_t ns);

static inline int64_t round_down(int64_t value, int64_t unit)
{
    return value - value % unit;
}

static inline int64_t divide_up(int64_t value, int64_t unit)
{
    return value / unit + (value % unit != 0);
}

static inline int64_t round_up(int64_t value, int64_t unit)
{
    return divide_up(value, unit) * unit;
}

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
