#include "cmd/tune/config_file.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>

#include "common/fail.h"
#include "common/load.h"
#include "common/text.h"
#include "common/units.h"

#define DEFAULT_PATH "etc/weir/tune.conf"

static const char *const SWITCH[] = { "on", "off", NULL };
static const struct weir_option TUNE = { "tune", WEIR_OPT_CHOICE, .choices = SWITCH };

struct reader {
    const struct tune_request *request;
    struct tune_request result;
    struct scope *scope; /* NULL before the first */
};

static char *trim(char *text)
{
    char *end = text + strlen(text);

    while (end > text && isspace((unsigned char)end[-1]))
        *--end = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static bool hides(const char *earlier, const char *later)
{
    return strcmp(earlier, "*") == 0 || strcmp(earlier, later) == 0 ||
           (!strpbrk(later, "*?[") && fnmatch(earlier, later, 0) == 0);
}

static int take_heading(struct reader *r, char *line, struct weir_error *err)
{
    struct tuner_config *config = &r->result.daemon.settings.tuner;
    char *last = line + strlen(line) - 1;

    if (*last != ']')
        return weir_fail(err, -EINVAL, "'%.60s' lacks its ]", line);
    *last = '\0';
    const char *pattern = trim(line + 1);

    if (!*pattern || strlen(pattern) >= DEVICE_NAME_BYTES || strpbrk(pattern, "/, \t"))
        return weir_fail(err, -EINVAL,
                         "[%.60s] must be one file system's name, as lfs getname -n shows it, or a "
                         "pattern such as *",
                         pattern);
    for (int i = 0; i < config->scope_count; i++)
        if (hides(config->scopes[i].pattern, pattern))
            return weir_fail(err, -EINVAL,
                             "[%s] has no effect after [%s], since the first match counts", pattern,
                             config->scopes[i].pattern);
    if (config->scope_count == MOST_SCOPES)
        return weir_fail(err, -EINVAL, "more than the limit of %d sections", MOST_SCOPES);
    r->scope = &config->scopes[config->scope_count++];
    *r->scope = (struct scope){ .bounds = config->bounds };
    strcpy(r->scope->pattern, pattern);
    return 0;
}

static int take_option(struct reader *r, const struct grammar_option *row, const char *value,
                       struct weir_error *err)
{
    struct tune_request overridden = r->result;

    if (row->option.scope != IN_FILE)
        return weir_fail(err, -EINVAL, "--%s belongs on the command line", row->option.name);
    if (r->scope)
        return weir_fail(err, -EINVAL,
                         "%s is for the whole node; move it before the first [section]",
                         row->option.name);
    /* collect is no experiment, and has its own policy. */
    bool counts =
        !tune_request_has(r->request, row->option.name) && row->forms & 1U << r->request->line.form;

    return weir_option_parse(&row->option, value, counts ? &r->result : &overridden, err);
}

static int refuse_key(const char *key, struct weir_error *err)
{
    const char *nearest = TUNE.name;

    for (const struct grammar_option *row = tune_options; row->forms; row++)
        if (row->option.scope == IN_FILE &&
            weir_text_distance(key, row->option.name) < weir_text_distance(key, nearest))
            nearest = row->option.name;
    /* Otherwise the error already names the nearest knob. */
    return 2 * weir_text_distance(key, nearest) <= strlen(key)
               ? weir_fail(err, -EINVAL, "unknown key '%.60s'; the nearest is '%s'", key, nearest)
               : -EINVAL;
}

static int take_setting(struct reader *r, char *line, struct weir_error *err)
{
    char *sign = strchr(line, '='), name[64];
    int excluded, rc;

    if (!sign)
        return weir_fail(err, -EINVAL, "'%.60s' is neither KEY = VALUE nor a [section]", line);
    *sign = '\0';
    const char *key = trim(line), *value = trim(sign + 1);

    snprintf(name, sizeof(name), "%s", key);
    for (char *c = name; (c = strchr(c, '_'));)
        *c = '-';
    for (const struct grammar_option *row = tune_options; row->forms; row++)
        if (strcasecmp(name, row->option.name) == 0)
            return take_option(r, row, value, err);
    if (strcasecmp(name, TUNE.name) == 0) {
        if (!r->scope)
            return weir_fail(err, -EINVAL, "tune belongs under a file system's [name], or [*]");
        if ((rc = weir_option_parse(&TUNE, value, &excluded, err)) == 0)
            r->scope->excluded = excluded;
        return rc;
    }
    rc = bounds_set(r->scope ? &r->scope->bounds : &r->result.daemon.settings.tuner.bounds, key,
                    value, err);
    return rc == -ENOENT ? refuse_key(key, err) : rc;
}

static int take_text(struct reader *r, const char *path, char *text, struct weir_error *err)
{
    struct weir_error cause;
    int number = 1;

    for (char *line; (line = strsep(&text, "\n")); number++) {
        line[strcspn(line, "#;")] = '\0';
        if (*(line = trim(line)) &&
            (*line == '[' ? take_heading : take_setting)(r, line, &cause) < 0)
            return weir_fail(err, -EINVAL, "%.150s:%d: %.250s", path, number, cause.text);
    }
    return 0;
}

int config_file_load(const struct tune_request *request, struct daemon_settings *settings,
                     struct weir_error *err)
{
    struct reader r = { request, .result = *request };
    struct daemon_settings *result = &r.result.daemon.settings;
    const char *root = request->daemon.root;
    char *path = request->config_path
                     ? weir_copy(request->config_path)
                     : weir_print("%s/" DEFAULT_PATH, strcmp(root, "/") ? root : "");
    struct weir_error cause;
    char *text = NULL;
    int rc = weir_load_text(path, MIB, &text, err);

    if (rc == 0) {
        result->stamp = weir_hash_text(0, text) | 1;
        rc = take_text(&r, path, text, err);
    } else if (rc == -ENOENT && !request->config_path) {
        rc = 0;
    }
    if (rc == 0 && tune_request_settle(&r.result, &cause) < 0)
        rc = weir_fail(err, -EINVAL, "%.150s: %.250s", path, cause.text);
    if (rc == 0)
        *settings = *result;
    free(text);
    free(path);
    return rc;
}
