/* Settings declared once, as rows: parsing, printing and help all come from the row. */
#ifndef WEIR_COMMON_OPTION_H
#define WEIR_COMMON_OPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <weir/error.h>

enum {
    WEIR_OPTION_TEXT_BYTES = 256,
    WEIR_OPTION_LIST_ITEMS = 64
};

enum weir_option_type {
    WEIR_OPT_NUMBER,   /* int64_t; takes a binary unit: 4M, 4MiB */
    WEIR_OPT_CHOICE,   /* int: the index in `choices`; any letter case */
    WEIR_OPT_TEXT,     /* char[WEIR_OPTION_TEXT_BYTES] */
    WEIR_OPT_DURATION, /* int64_t, in nanoseconds; takes a unit: 500ms, 10m */
    /* These are for command lines, whose words they borrow. They are not formatted. */
    WEIR_OPT_FLAG, /* bool; takes no value */
    WEIR_OPT_WORD, /* const char * */
    WEIR_OPT_LIST, /* struct weir_option_list; each use adds an item */
};

struct weir_option_list {
    const char *at[WEIR_OPTION_LIST_ITEMS];
    int count;
};

/* A place among the names of a list. Start from { 0 }. */
struct weir_option_cursor {
    int item;
    size_t offset;
    char name[WEIR_OPTION_TEXT_BYTES]; /* a longer one is cut short */
};

/* Moves on to the next name, of items that each hold names between commas; false after the last.
 * An empty name counts, so that the caller can refuse it. */
bool weir_option_list_next(const struct weir_option_list *list, struct weir_option_cursor *cursor);

/* A table of these ends with a row whose name is NULL. */
struct weir_option {
    const char *name;
    enum weir_option_type type;
    size_t offset;              /* of the field in the settings struct */
    const char *fallback;       /* NULL: zero or empty, which means unset */
    const char *const *choices; /* NULL-terminated */
    int64_t min, max;
    const char *help;
    int64_t scope; /* where and when it may be set, in the terms of the table's owner */
};

void weir_options_reset(const struct weir_option *table, void *settings);

/* Ignores letter case. Returns NULL if there is no such row. */
const struct weir_option *weir_options_find(const struct weir_option *table, const char *name);
const struct weir_option *weir_options_nearest(const struct weir_option *table, const char *name);

/* Leaves the setting alone if `text` is not a value of it. */
int weir_option_parse(const struct weir_option *option, const char *text, void *settings,
                      struct weir_error *err);

/* Copies one setting, which is not one for command lines, between two structs. */
void weir_option_copy(const struct weir_option *option, const void *from, void *to);

/* The value as weir_option_parse reads it; empty if the setting is unset. */
void weir_option_format(const struct weir_option *option, const void *settings,
                        char text[WEIR_OPTION_TEXT_BYTES]);

#endif
