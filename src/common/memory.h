/* Memory for Weir's own programs. Running out ends the process with a message, so the libraries
 * that live in users' programs must not use this. */
#ifndef WEIR_COMMON_MEMORY_H
#define WEIR_COMMON_MEMORY_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Returns `memory`, unless that is NULL. */
void *weir_need(void *memory) __attribute__((returns_nonnull));

/* Zeroed. */
#define weir_new(type, count) ((type *)weir_need(calloc((size_t)(count) + 1, sizeof(type))))

char *weir_copy(const char *text) __attribute__((returns_nonnull));
char *weir_print(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A growing array. Start from { 0 }, and free `at`. */
#define WEIR_ARRAY(type)                                                                           \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses) */                                         \
        int64_t count, capacity;                                                                   \
    }

static inline void *weir_grow(void *items, int64_t *capacity, int64_t count, size_t item_bytes)
{
    if (items && count <= *capacity)
        return items;
    *capacity = count + count / 2 + 4;
    return weir_need(reallocarray(items, *capacity, item_bytes));
}

/* Appends a zeroed item and yields its address, which holds until the next push. */
#define weir_push(array)                                                                           \
    ((array)->at =                                                                                 \
         weir_grow((array)->at, &(array)->capacity, (array)->count + 1, sizeof(*(array)->at)),     \
     (__typeof__((array)->at))memset(&(array)->at[(array)->count++], 0, sizeof(*(array)->at)))

/* The item's own type is named, since GCC 8 would make the pointer of a const array const too. */
#define WEIR_EACH(item, array)                                                                     \
    for (__typeof__(*(array)->at) *(item) = (array)->at;                                           \
         (item) && (item) < (array)->at + (array)->count; (item)++)

#define weir_sort(array, compare)                                                                  \
    ((array)->count > 1 ? qsort((array)->at, (array)->count, sizeof(*(array)->at), compare)        \
                        : (void)0)

#define WEIR_COUNT_OF(table) ((int)(sizeof(table) / sizeof((table)[0])))

/* For comparison functions. */
#define weir_order(a, b) (((a) > (b)) - ((a) < (b)))

/* For qsort and weir_sort. */
static inline int weir_compare_doubles(const void *a, const void *b)
{
    return weir_order(*(const double *)a, *(const double *)b);
}

#endif
