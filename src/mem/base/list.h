/* A growing array for code that lives in users' programs, and so must outlive a failed allocation.
 * Start from { 0 }, check `failed` after the last addition, and free `at`. */
#ifndef WEIR_MEM_BASE_LIST_H
#define WEIR_MEM_BASE_LIST_H

#include <stdbool.h>

#include "common/memory.h"

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses) */                                         \
        int64_t count, capacity;                                                                   \
        bool failed;                                                                               \
    }

#define list_append(list, items, item_count)                                                       \
    ((list)->at = list_grown((list)->at, &(list)->count, &(list)->capacity, &(list)->failed,       \
                             items, item_count, sizeof(*(list)->at)))

#define list_add(list, ...) list_append(list, ((__typeof__(*(list)->at)[]){ __VA_ARGS__ }), 1)

void *list_grown(void *at, int64_t *count, int64_t *capacity, bool *failed, const void *items,
                 int64_t item_count, size_t item_bytes);

typedef LIST(char) byte_list;

#endif
