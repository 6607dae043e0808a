#include "settings/settings.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/units.h"
#include "settings/lines.h"

#define OWN_PREFIX "weir_"
#define FIELD(name) .offset = offsetof(struct settings, name)
#define CHOICE(...)                                                                                \
    .type = WEIR_OPT_CHOICE, .choices = (const char *const[])                                      \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
#define TRISTATE CHOICE("automatic", "enable", "disable")
#define BOOLEAN CHOICE("false", "true")
#define NUMBER(low, high) .type = WEIR_OPT_NUMBER, .min = (low), .max = (high)

const struct weir_option settings_options[] = {
    { "weir_method", FIELD(method), CHOICE("auto", "plain", "sieve", "map", "direct"),
      .help = "How bytes reach the file; plain calls serve where the method is unsafe" },
    { "weir_fs", FIELD(network), CHOICE("auto", "network"),
      .help = "With network, treat every file system as shared between nodes" },
    { "weir_locks", FIELD(no_locks), .scope = SCOPE_OPEN, CHOICE("auto", "none"),
      .help = "With none, take no file locks and write only the exact bytes" },
    { "weir_ranks_per_node", FIELD(ranks_per_node), .scope = SCOPE_OPEN, NUMBER(0, INT_MAX),
      .help = "Group ranks into nodes of this many, to try several nodes on one host" },
    { "weir_disable", FIELD(disable), .type = WEIR_OPT_TEXT,
      .help = "Leave files whose path or name matches this glob to the MPI's own MPI-IO: *, "
              "@(*.a|*.b)" },
    { "weir_require", FIELD(required), .scope = SCOPE_JOB, BOOLEAN,
      .help = "Fail rather than run on an MPI that Weir cannot serve. Not for MPI_Info" },
    { "weir_stats", FIELD(stats), .scope = SCOPE_FILE, CHOICE("off", "text", "json"),
      .help = "Report on each file to standard error when it is closed" },
    { "weir_gpu", FIELD(gpu), TRISTATE,
      .help = "Stage buffers through MPI_Pack; automatic does so if the MPI is GPU-aware" },
    { "weir_buffer", FIELD(buffer), CHOICE("auto", "on", "off"),
      .help = "Hold bursts of small writes and read ahead: where that gains, always, or never" },
    { "weir_background", FIELD(background), CHOICE("auto", "false", "true"),
      .help = "Run nonblocking calls on a thread: long ones, none, or all from 64 KiB on" },
    { "weir_defer_open", FIELD(defer_open), .scope = SCOPE_OPEN, BOOLEAN,
      .help = "On a shared file system, ranks but the first open the file only when they use it" },
    { "weir_layout", FIELD(inherits_layout), .scope = SCOPE_OPEN, CHOICE("auto", "inherit"),
      .help = "With inherit, a new Lustre file without hints always gets the default striping" },

    { "weir_mem", FIELD(mem), BOOLEAN,
      .help = "Keep the file in the nodes' memory, as if its name began with mem:" },
    { "weir_mem_pattern", FIELD(mem_pattern), .type = WEIR_OPT_TEXT,
      .help = "Do so for files whose path or name matches this glob" },
    { "weir_mem_writeback", FIELD(mem_writeback), .scope = SCOPE_OPEN,
      CHOICE("close", "async", "never"),
      .help = "When a memory file goes to disk: during its close, after it, or only on request" },
    { "weir_mem_keep", FIELD(mem_keep), .scope = SCOPE_OPEN, BOOLEAN,
      .help = "Leave a memory file's clean fragments for the next job; write-back never does too" },
    { "weir_mem_redundancy", FIELD(mem_redundancy), .scope = SCOPE_OPEN,
      CHOICE("none", "mirror", "parity"),
      .help = "What protects a closed memory file from a node's loss, until it is on disk" },
    { "weir_mem_placement", FIELD(mem_round_robin), .scope = SCOPE_OPEN,
      CHOICE("first-writer", "round-robin"), .help = "Which node owns a fragment" },
    { "weir_mem_dir", FIELD(mem_dir), .scope = SCOPE_JOB, .type = WEIR_OPT_TEXT,
      .fallback = "/dev/shm",
      .help = "Node-local folder for fragments; %n is the node's number. Not for MPI_Info" },
    { "weir_mem_budget", FIELD(mem_budget_bytes), .scope = SCOPE_JOB, NUMBER(MIB, 1024 * GIB),
      .help = "Most that a node holds; by default a quarter of its memory. Not for MPI_Info" },
    { "weir_mem_expiry", FIELD(mem_expiry_ns), .scope = SCOPE_JOB, .type = WEIR_OPT_DURATION,
      .fallback = "24h", .min = SECOND_NS, .max = 8760 * (3600 * SECOND_NS),
      .help = "Drop clean memory files that were not used for so long. Not for MPI_Info" },
    { "weir_mem_transport", FIELD(mem_transport), .scope = SCOPE_JOB,
      CHOICE("auto", "messages", "none"),
      .help = "How nodes reach each other; none leaves MPI_Init alone. Not for MPI_Info" },

    { "romio_cb_read", FIELD(aggregate[0]), .scope = SCOPE_FILE, TRISTATE,
      .help = "Aggregate collective reads" },
    { "romio_cb_write", FIELD(aggregate[1]), .scope = SCOPE_FILE, TRISTATE,
      .help = "Aggregate collective writes" },
    { "romio_ds_read", FIELD(sieve[0]), TRISTATE, .help = "Sieve reads" },
    { "romio_ds_write", FIELD(sieve[1]), TRISTATE, .help = "Sieve writes, where that is safe" },
    { "romio_no_indep_rw", FIELD(no_independent), .scope = SCOPE_FILE, BOOLEAN,
      .help = "With true, aggregate all collective calls and defer the opens" },
    { "ind_rd_buffer_size", FIELD(sieve_bytes[0]), NUMBER(1, INT64_MAX), .fallback = "4M",
      .help = "Upper limit of the window of a sieved read" },
    { "ind_wr_buffer_size", FIELD(sieve_bytes[1]), NUMBER(1, INT64_MAX), .fallback = "4M",
      .help = "Upper limit of the window of a sieved write" },
    { "cb_buffer_size", FIELD(cb_buffer_bytes), .scope = SCOPE_FILE, NUMBER(1, INT64_MAX),
      .fallback = "16M",
      .help =
          "Upper limit of what an aggregator reads or writes at a time, but for a Lustre stripe" },
    { "cb_nodes", FIELD(cb_nodes), .scope = SCOPE_FILE, NUMBER(0, INT_MAX),
      .help = "Number of aggregators; by default the planner chooses" },
    { "cb_config_list", FIELD(cb_config_list), .scope = SCOPE_FILE, .type = WEIR_OPT_TEXT,
      .help = "Aggregators on each node, as *:N or *:*" },
    { "romio_lustre_co_ratio", FIELD(co_ratio), .scope = SCOPE_FILE, NUMBER(0, 1024),
      .help = "Aggregators that write each stripe's object; by default one, or more if that pays" },
    { "cray_cb_nodes_multiplier", FIELD(nodes_multiplier), .scope = SCOPE_FILE, NUMBER(0, 1024),
      .help = "The same" },
    { "cray_cb_write_lock_mode", FIELD(write_lock_mode), .scope = SCOPE_FILE,
      CHOICE("automatic", "0", "1", "2"),
      .help = "Aggregators that share an object use lockahead, unless this is 0" },
    { "striping_factor", FIELD(striping_factor), NUMBER(-1, 2000),
      .help = "Stripe count of a new Lustre file; -1 means every OST" },
    { "overstriping_factor", FIELD(overstriping_factor), NUMBER(0, 2000),
      .help = "The same, but an OST may get several stripes" },
    { "striping_unit", FIELD(striping_unit), .scope = SCOPE_FILE, NUMBER(0, 4 * GIB - 64 * KIB),
      .help = "Stripe size of a new Lustre file; elsewhere, the unit that aggregators own" },
    { "start_iodevice", FIELD(start_iodevice), NUMBER(-1, 0xfffe), .fallback = "-1",
      .help = "First OST of a new Lustre file; -1 lets Lustre choose" },
    { "file_perm", FIELD(file_perm), .type = WEIR_OPT_TEXT,
      .help = "Permissions of a new file, in octal, before the umask" },
    { 0 },
};

static int is_own(const char *key)
{
    return strncasecmp(key, OWN_PREFIX, strlen(OWN_PREFIX)) == 0;
}

int settings_set(struct settings *settings, const char *key, const char *value,
                 struct weir_error *err)
{
    const struct weir_option *option = weir_options_find(settings_options, key);

    if (option)
        return weir_option_parse(option, value, settings, err);
    if (is_own(key))
        return weir_fail(err, -EINVAL, "%.60s: no such setting; the nearest is %s", key,
                         weir_options_nearest(settings_options, key)->name);
    return 0;
}

void settings_copy(struct settings *to, const struct settings *from, enum scope scope)
{
    for (const struct weir_option *option = settings_options; option->name; option++)
        if (option->scope == scope)
            weir_option_copy(option, from, to);
}

_Static_assert(sizeof(settings_options) / sizeof(*settings_options) <= 64, "a bit for each row");

/* "key value" or "key = value"; '#' starts a comment. As in ROMIO, a key's first line counts. */
static int apply_line(struct settings *settings, char *line, struct weir_error *err)
{
    static const char separators[] = " \t\r\n=";
    char *rest;

    line[strcspn(line, "#")] = '\0';
    const char *key = strtok_r(line, separators, &rest);
    const char *value = key ? strtok_r(NULL, separators, &rest) : NULL;
    const struct weir_option *option = key ? weir_options_find(settings_options, key) : NULL;

    if (!key || (option && settings->chosen & settings_bit(option)))
        return 0;
    if (option)
        settings->chosen |= settings_bit(option);
    return settings_set(settings, key, value ? value : "", err);
}

int settings_apply_text(struct settings *settings, const char *origin, char *text,
                        struct weir_error *err)
{
    struct lines lines = lines_start(text);
    struct weir_error cause;
    int rc = 0;

    settings->chosen = 0;
    for (char *line; (line = lines_next(&lines));)
        if (apply_line(settings, line, &cause) < 0 && rc == 0)
            rc = weir_fail(err, -EINVAL, "%s:%d: %s", origin, lines.number, cause.text);
    return rc;
}

static int apply_hints_file(struct settings *settings, struct weir_error *err)
{
    const char *named = getenv("ROMIO_HINTS");
    bool is_own_file = named && *named;
    const char *path = is_own_file ? named : "/etc/romio-hints";
    char *text;

    if (!is_own_file && access(path, R_OK) < 0)
        return 0;
    int rc = lines_read(path, is_own_file ? "the file of ROMIO_HINTS" : "a hints file", 64 * KIB,
                        &text, err);

    if (rc == 0)
        rc = settings_apply_text(settings, path, text, err);
    if (!is_own_file)
        settings->chosen = 0;
    free(text);
    return rc;
}

int settings_apply_environment(struct settings *settings, struct weir_error *err)
{
    struct weir_error cause;
    int rc = 0;

    for (const struct weir_option *option = settings_options; option->name; option++) {
        char variable[64] = "";

        for (size_t i = 0; option->name[i]; i++)
            variable[i] = (char)toupper(option->name[i]);
        const char *value = is_own(option->name) ? getenv(variable) : NULL;

        if (!value || !*value)
            continue;
        settings->chosen |= settings_bit(option);
        if (weir_option_parse(option, value, settings, &cause) < 0 && rc == 0)
            rc = weir_fail(err, -EINVAL, "%s%s", variable, cause.text + strlen(variable));
    }
    return rc;
}

int settings_load(struct settings *settings, struct weir_error *err)
{
    memset(settings, 0, sizeof(*settings));
    weir_options_reset(settings_options, settings);
    bool file_is_bad = apply_hints_file(settings, err) < 0;

    return settings_apply_environment(settings, file_is_bad ? NULL : err) < 0 || file_is_bad
               ? -EINVAL
               : 0;
}
