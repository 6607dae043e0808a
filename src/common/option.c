#include "common/option.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/fail.h"
#include "common/text.h"
#include "common/units.h"

void weir_options_reset(const struct weir_option *table, void *settings)
{
    static const size_t field_bytes[] = {
        [WEIR_OPT_NUMBER] = sizeof(int64_t),
        [WEIR_OPT_CHOICE] = sizeof(int),
        [WEIR_OPT_TEXT] = WEIR_OPTION_TEXT_BYTES,
        [WEIR_OPT_DURATION] = sizeof(int64_t),
        [WEIR_OPT_FLAG] = sizeof(bool),
        [WEIR_OPT_WORD] = sizeof(char *),
        [WEIR_OPT_LIST] = sizeof(struct weir_option_list),
    };

    for (; table->name; table++) {
        memset((char *)settings + table->offset, 0, field_bytes[table->type]);
        if (table->fallback)
            weir_option_parse(table, table->fallback, settings, NULL);
    }
}

const struct weir_option *weir_options_find(const struct weir_option *table, const char *name)
{
    for (; table->name; table++)
        if (strcasecmp(table->name, name) == 0)
            return table;
    return NULL;
}

const struct weir_option *weir_options_nearest(const struct weir_option *table, const char *name)
{
    const struct weir_option *best = table;

    for (; table->name; table++)
        if (weir_text_distance(name, table->name) < weir_text_distance(name, best->name))
            best = table;
    return best;
}

static int index_of(const char *word, const char *const *list)
{
    for (int i = 0; list[i]; i++)
        if (strcasecmp(list[i], word) == 0)
            return i;
    return -1;
}

static int parse_number(const struct weir_option *option, const char *text, int64_t *field,
                        struct weir_error *err)
{
    const char *units =
        option->max >= 4 * KIB ? ", with or without a unit such as K, M or GiB" : "";
    int64_t value;

    if (weir_size_parse(text, &value) < 0 || value < option->min || value > option->max)
        return weir_fail(err, -EINVAL,
                         "%s: '%.60s' is not a number from %" PRId64 " to %" PRId64 "%s",
                         option->name, text, option->min, option->max, units);
    *field = value;
    return 0;
}

static int parse_duration(const struct weir_option *option, const char *text, int64_t *field,
                          struct weir_error *err)
{
    int64_t value;

    if (option->min == 0 && !option->fallback &&
        index_of(text, (const char *[]){ "0", "off", "none", NULL }) >= 0)
        value = 0;
    else if (weir_duration_parse(text, &value) < 0 || value < option->min || value > option->max)
        return weir_fail(
            err, -EINVAL,
            "%s: '%.60s' is not a time from %s to %s, with a unit such as ms, s, m or h",
            option->name, text, weir_duration_format(option->min).text,
            weir_duration_format(option->max).text);
    *field = value;
    return 0;
}

static int add_item(const struct weir_option *option, const char *text,
                    struct weir_option_list *list, struct weir_error *err)
{
    if (list->count == WEIR_OPTION_LIST_ITEMS)
        return weir_fail(err, -EINVAL, "%s: given more than %d times", option->name, list->count);
    list->at[list->count++] = text;
    return 0;
}

bool weir_option_list_next(const struct weir_option_list *list, struct weir_option_cursor *cursor)
{
    if (cursor->item == list->count)
        return false;

    const char *name = list->at[cursor->item] + cursor->offset;
    size_t length = strcspn(name, ",");

    snprintf(cursor->name, sizeof(cursor->name), "%.*s", (int)length, name);
    cursor->offset = name[length] ? cursor->offset + length + 1 : 0;
    cursor->item += !name[length];
    return true;
}

/* People spell a switch in many ways. After "off", the next choice stands for on. */
static int index_of_synonym(const char *word, const char *const *choices)
{
    static const char *const on[] = { "1", "on", "yes", "true", "enable", NULL };
    static const char *const off[] = { "0", "off", "no", "false", "disable", "none", NULL };
    static const char *const automatic[] = { "auto", "automatic", NULL };
    const char *const *family = index_of(word, on) >= 0    ? on
                                : index_of(word, off) >= 0 ? off
                                                           : automatic;

    for (int i = 0; choices[i] && index_of(word, family) >= 0; i++)
        if (index_of(choices[i], family) >= 0)
            return i;
    return family == on && index_of("off", choices) == 0 ? 1 : -1;
}

/* Such words are near in spelling, but are often opposites, as "sync" and "async" are. */
static bool lacks_prefix(const char *word, const char *choice)
{
    size_t length = strlen(word), whole = strlen(choice);

    return length < whole && strcasecmp(choice + whole - length, word) == 0;
}

static int refuse_choice(const struct weir_option *option, const char *text, struct weir_error *err)
{
    const char *nearest = weir_text_nearest(text, option->choices);
    char values[WEIR_OPTION_TEXT_BYTES], guess[WEIR_OPTION_TEXT_BYTES] = "";

    weir_text_join(option->choices, ", ", values, sizeof(values));
    if (!lacks_prefix(text, nearest))
        snprintf(guess, sizeof(guess), "; the nearest is '%s'", nearest);
    return weir_fail(err, -EINVAL, "%s: '%.60s' is not one of its values (%s)%s", option->name,
                     text, values, guess);
}

static int parse_choice(const struct weir_option *option, const char *text, int *field,
                        struct weir_error *err)
{
    int index = index_of(text, option->choices);

    if (index < 0 && (index = index_of_synonym(text, option->choices)) < 0)
        return refuse_choice(option, text, err);
    *field = index;
    return 0;
}

int weir_option_parse(const struct weir_option *option, const char *text, void *settings,
                      struct weir_error *err)
{
    void *field = (char *)settings + option->offset;

    switch (option->type) {
    case WEIR_OPT_NUMBER:
        return parse_number(option, text, field, err);
    case WEIR_OPT_CHOICE:
        return parse_choice(option, text, field, err);
    case WEIR_OPT_DURATION:
        return parse_duration(option, text, field, err);
    case WEIR_OPT_LIST:
        return add_item(option, text, field, err);
    case WEIR_OPT_FLAG:
        *(bool *)field = true;
        return 0;
    case WEIR_OPT_WORD:
        *(const char **)field = text;
        return *text ? 0 : weir_fail(err, -EINVAL, "%s: the value is empty", option->name);
    case WEIR_OPT_TEXT:
        break;
    }
    if (strlen(text) >= WEIR_OPTION_TEXT_BYTES)
        return weir_fail(err, -EINVAL, "%s: the value is longer than %d characters", option->name,
                         WEIR_OPTION_TEXT_BYTES - 1);
    strcpy(field, text);
    return 0;
}

void weir_option_format(const struct weir_option *option, const void *settings,
                        char text[WEIR_OPTION_TEXT_BYTES])
{
    const void *field = (const char *)settings + option->offset;

    text[0] = '\0';
    if (option->type == WEIR_OPT_TEXT)
        strcpy(text, field);
    else if (option->type == WEIR_OPT_CHOICE)
        strcpy(text, option->choices[*(const int *)field]);
    else if (option->type == WEIR_OPT_DURATION)
        strcpy(text, weir_duration_format(*(const int64_t *)field).text);
    else if (option->type != WEIR_OPT_NUMBER)
        return;
    else if (option->fallback || *(const int64_t *)field != 0)
        snprintf(text, WEIR_OPTION_TEXT_BYTES, "%" PRId64, *(const int64_t *)field);
}

void weir_option_copy(const struct weir_option *option, const void *from, void *to)
{
    size_t size = option->type == WEIR_OPT_TEXT     ? WEIR_OPTION_TEXT_BYTES
                  : option->type == WEIR_OPT_CHOICE ? sizeof(int)
                                                    : sizeof(int64_t);

    memcpy((char *)to + option->offset, (const char *)from + option->offset, size);
}
