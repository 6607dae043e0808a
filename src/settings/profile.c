#include "settings/profile.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/fail.h"
#include "common/units.h"
#include "settings/lines.h"

#define BLANKS " \t"
#define MEMORY_KEYS "weir_mem" /* how each starts */

enum {
    MOST_BYTES = MIB
};

#define FOR_A_JOB "holds for a whole job; set it in the environment"

/* Beside those of SCOPE_JOB. The last two would outweigh other settings that the user has chosen.
 */
static const struct {
    const char *key, *reason;
} refused[] = {
    { "weir_ranks_per_node", FOR_A_JOB },
    { "weir_mem_pattern", "is not for a profile; name the files in a heading, and set weir_mem" },
    { "romio_no_indep_rw", "is not for a profile; set romio_cb_read and romio_cb_write" },
};

struct parser {
    struct profile *profile;
    const char *program;
    const char *files; /* of this section; NULL in that of another program */
};

static bool is_end(const char *rest)
{
    rest += strspn(rest, BLANKS);
    return *rest == '\0' || *rest == '#' || *rest == ';';
}

/* "[PROGRAM FILES]". FILES may hold blanks, brackets and '#'. */
static int take_heading(struct parser *parser, char *line, struct weir_error *err)
{
    char *end = strchr(line, ']');

    while (end && !is_end(end + 1))
        end = strchr(end + 1, ']');
    if (!end)
        return weir_fail(err, -EINVAL, "a heading ends with ']', as in [app /scratch/*.h5]");
    while (end > line && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';

    char *files = line + strspn(line, BLANKS);
    const char *program = strsep(&files, BLANKS);

    if (!*program || strchr(program, '/'))
        return weir_fail(err, -EINVAL,
                         "a heading starts with a program's name without its folder, or with *");
    parser->files = fnmatch(program, parser->program, FNM_EXTMATCH) != 0 ? NULL
                    : files ? files + strspn(files, BLANKS)
                            : "*";
    return 0;
}

static int check_version(const char *value, struct weir_error *err)
{
    char *end;
    long version = strtol(value, &end, 10);

    if (*end || version < 1)
        return weir_fail(err, -EINVAL, "'%.60s' is not a version of " PROFILE_MAGIC, value);
    return version > PROFILE_VERSION
               ? weir_fail(err, -ENOTSUP, "'" PROFILE_MAGIC " %ld' needs a newer Weir", version)
               : 0;
}

static int add_entry(struct profile *profile, struct profile_entry entry, struct weir_error *err)
{
    struct profile_entry *entries =
        reallocarray(profile->entries, profile->count + 1, sizeof(entry));

    if (!entries)
        return weir_fail(err, -ENOMEM, "out of memory");
    entries[profile->count++] = entry;
    profile->entries = entries;
    return 0;
}

/* "key value" or "key = value". */
static int take_setting(struct parser *parser, char *line, struct weir_error *err)
{
    char *value = line;
    struct settings trial;

    for (char *at = line; *at; at++)
        if (strchr(BLANKS, *at) && is_end(at)) {
            *at = '\0';
            break;
        }
    const char *key = strsep(&value, BLANKS "=");
    const struct weir_option *option = weir_options_find(settings_options, key);

    value = value ? value + strspn(value, BLANKS "=") : "";
    if (strcasecmp(key, PROFILE_MAGIC) == 0)
        return check_version(value, err);
    if (!option)
        return weir_fail(err, -EINVAL, "'%.60s' is no setting; the nearest is %s", key,
                         weir_options_nearest(settings_options, key)->name);
    if (option->scope == SCOPE_JOB)
        return weir_fail(err, -EINVAL, "%s " FOR_A_JOB, option->name);
    for (size_t i = 0; i < sizeof(refused) / sizeof(*refused); i++)
        if (strcmp(option->name, refused[i].key) == 0)
            return weir_fail(err, -EINVAL, "%s %s", option->name, refused[i].reason);
    int rc = weir_option_parse(option, value, &trial, err);

    if (rc < 0 || !parser->files)
        return rc;
    return add_entry(parser->profile, (struct profile_entry){ parser->files, option, value }, err);
}

int profile_parse(struct profile *profile, const char *origin, char *text, const char *program,
                  struct weir_error *err)
{
    struct parser parser = { profile, program, "*" };
    struct lines lines = lines_start(text);
    struct weir_error cause;
    int rc = 0;

    *profile = (struct profile){ .text = text };
    for (char *line; rc == 0 && (line = lines_next(&lines));)
        if (!is_end(line))
            rc = *line == '[' ? take_heading(&parser, line + 1, &cause)
                              : take_setting(&parser, line, &cause);
    if (rc == 0)
        return 0;
    profile->count = 0;
    return weir_fail(err, rc, "%.200s:%d: %s", origin, lines.number, cause.text);
}

int profile_load(struct profile *profile, const char *path, const char *program,
                 struct weir_error *err)
{
    char *text;
    int rc = lines_read(path, "a profile", MOST_BYTES, &text, err);

    return rc < 0 ? rc : profile_parse(profile, path, text, program, err);
}

bool profile_is_asked_for(void)
{
    const char *path = getenv(PROFILE_VARIABLE), *asked = getenv(PROFILE_ASKED_VARIABLE);

    return path && asked && strcmp(asked, path) == 0;
}

int profile_load_own(struct profile *profile, struct weir_error *err)
{
    const char *path = getenv(PROFILE_VARIABLE);

    if (!path || !*path)
        return 0;
    int rc = profile_load(profile, path, program_invocation_short_name, err);

    profile->asked = profile_is_asked_for();
    return rc;
}

void profile_release(struct profile *profile)
{
    free(profile->entries);
    free(profile->text);
}

/* An extended glob could say +([0-9]), but fnmatch takes exponential time to refuse that. */
static bool matches_with_numbers(const char *files, const char *text)
{
    const char *star = NULL, *starred = NULL;

    while (*text) {
        if (*files == '*') {
            star = ++files;
            starred = text;
        } else if (*files == '#' && isdigit((unsigned char)*text)) {
            files++;
            text += strspn(text, "0123456789");
        } else if (*files == '?' || *files == *text) {
            files++;
            text++;
        } else if (star) {
            files = star;
            text = ++starred;
        } else {
            return false;
        }
    }
    return files[strspn(files, "*")] == '\0';
}

bool profile_matches(const char *files, const char *text)
{
    return fnmatch(files, text, FNM_EXTMATCH) == 0 ||
           (strchr(files, '#') && matches_with_numbers(files, text));
}

static bool matches_any(const char *files, const char *const *spellings)
{
    while (*spellings && !profile_matches(files, *spellings))
        spellings++;
    return *spellings != NULL;
}

struct profile_effect profile_apply(const struct profile *profile, const char *const *spellings,
                                    struct settings *settings)
{
    struct profile_effect effect = { 0 };
    struct settings unasked = *settings;
    uint64_t settled = settings->chosen;

    for (int i = 0; i < profile->count; i++) {
        const struct profile_entry *entry = &profile->entries[i];
        uint64_t bit = settings_bit(entry->option);
        bool allowed =
            profile->asked || strncmp(entry->option->name, MEMORY_KEYS, strlen(MEMORY_KEYS)) != 0;

        if (settled & bit || !matches_any(entry->files, spellings))
            continue;
        weir_option_parse(entry->option, entry->value, allowed ? settings : &unasked, NULL);
        settled |= bit;
        effect.applied |= allowed ? bit : 0;
    }
    effect.withheld = unasked.mem && !profile->asked && !settings->mem;
    return effect;
}
