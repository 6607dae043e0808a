#include "mpiio/hints.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "access/plan/domains.h"
#include "common/fail.h"
#include "mpiio/name.h"
#include "mpiio/order.h"
#include "mpiio/quirks.h"
#include "settings/cray.h"
#include "settings/profile.h"

static struct {
    struct settings settings;
    struct profile profile;
    struct weir_error problems[2]; /* with those two */
} process;

static void load_process(void)
{
    if (settings_load(&process.settings, &process.problems[0]) == 0)
        process.problems[0].text[0] = '\0';
    profile_load_own(&process.profile, &process.problems[1]);
}

const struct settings *hints_of_process(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_process);
    return &process.settings;
}

/* Programs pass the same hints at every open, so a few warnings say it all. */
static void warn_ignored(const struct weir_error *problem)
{
    enum {
        MOST_WARNINGS = 4
    };
    static atomic_int warnings;

    if (warnings < MOST_WARNINGS && warnings++ < MOST_WARNINGS)
        weir_warn("ignored: %s", problem->text);
}

/* As in ROMIO, romio_no_indep_rw outweighs romio_cb_read and romio_cb_write. */
static void apply_implied(struct settings *settings)
{
    if (settings->no_independent)
        settings->aggregate[DIRECTION_READ] = settings->aggregate[DIRECTION_WRITE] =
            TRISTATE_ENABLE;
}

static void apply(const char *name, MPI_Info info, bool speaks, struct settings *settings)
{
    const char *cray = getenv(CRAY_HINTS_VARIABLE);
    char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    struct weir_error problem;
    int count = 0, found;

    if (info != MPI_INFO_NULL)
        MPI_Info_get_nkeys(info, &count);
    for (int i = 0; i < count; i++) {
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
        if (found && settings_set(settings, key, value, &problem) < 0 && speaks)
            warn_ignored(&problem);
    }
    /* As on a Cray, they outweigh the program's own. */
    if (cray && cray_hints_apply(cray, name, settings, &problem) < 0 && speaks)
        warn_ignored(&problem);
    settings_copy(settings, &process.settings, SCOPE_JOB);
    apply_implied(settings);
}

static void report_profile(const char *name, struct profile_effect effect,
                           const struct settings *settings)
{
    char list[WEIR_OPTION_TEXT_BYTES] = "", value[WEIR_OPTION_TEXT_BYTES];

    for (const struct weir_option *option = settings_options; option->name; option++) {
        if (!(effect.applied & settings_bit(option)))
            continue;
        size_t length = strlen(list);

        weir_option_format(option, settings, value);
        snprintf(list + length, sizeof(list) - length, " %s=%.60s", option->name, value);
    }
    if (effect.applied)
        weir_warn("%s: the profile sets%s", name, list);
    else if (process.profile.asked)
        weir_warn("%s: the profile sets nothing for this file of the program '%s'", name,
                  program_invocation_short_name);
    if (effect.withheld)
        weir_warn("%s: the profile would keep it in memory; to allow that, give it with --profile",
                  name);
}

static void apply_profile(const char *name, bool speaks, struct settings *settings)
{
    /* Spelling costs a system call, and most programs have no profile. */
    struct spellings spellings =
        process.profile.count > 0 ? name_spell(name) : (struct spellings){ 0 };
    struct profile_effect effect = profile_apply(&process.profile, spellings.list, settings);

    spellings_release(&spellings);
    if (speaks && settings->stats == STATS_TEXT)
        report_profile(name, effect, settings);
}

void hints_initial(const char *name, MPI_Info info, bool speaks, struct settings *settings)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;

    *settings = *hints_of_process();
    if (speaks && !atomic_flag_test_and_set(&said))
        for (int i = 0; i < 2; i++)
            if (process.problems[i].text[0])
                warn_ignored(&process.problems[i]);
    apply_profile(name, speaks, settings);
    apply(name, info, speaks, settings);
}

bool hints_update(struct mpi_file *file, MPI_Info info)
{
    struct settings before;

    if (info == MPI_INFO_NULL)
        return false;
    memcpy(&before, &file->settings, sizeof(before));
    apply(file->name, info, file->team->rank == 0, &file->settings);
    settings_copy(&file->settings, &before, SCOPE_OPEN);
    return memcmp((const char *)&before, (const char *)&file->settings, sizeof(before)) != 0;
}

static void configure_store(struct mpi_file *file, bool no_locks)
{
    const struct settings *settings = &file->settings;
    struct store_options options = {
        .shared = settings->network || file->team->node_count > 1,
        .no_locks = no_locks,
        .proven = file->proven,
        .rank = file->team->rank,
        .ranks = file->team->size,
        .buffering = settings->buffer,
        .meets = file->meeting.team && settings->aggregate[DIRECTION_WRITE] != TRISTATE_DISABLE,
    };

    for (int direction = 0; direction < 2; direction++) {
        bool sieve =
            settings->method == WEIR_METHOD_AUTO && settings->sieve[direction] == TRISTATE_ENABLE;

        options.hints[direction] = (struct method_hints){
            sieve ? WEIR_METHOD_SIEVE : settings->method,
            settings->sieve[direction] == TRISTATE_DISABLE && settings->method != WEIR_METHOD_SIEVE,
            settings->sieve_bytes[direction],
        };
    }
    file->store->ops->configure(file->store, &options);
}

void hints_configure_store(struct mpi_file *file)
{
    configure_store(file, file->locks_forbidden);
    file->traits = store_describe(file->store);
    mpi_file_advise_views(file);
}

static bool may_hold_for_others(const struct mpi_file *file)
{
    return mpi_file_is_buffered(file) && mpi_file_writable(file) && order_watch->sees_mpi &&
           file->settings.buffer != BUFFERING_NEVER && team_may_have_second(file->team);
}

void hints_share(struct mpi_file *file)
{
    enum {
        NO_LOCKS,
        LOCKS_FORBIDDEN,
        NO_MAPPING,
        NO_RESERVING,
        NO_MEETING,
        NETWORK,
        DEVICE,
        OBJECTIONS
    };
    struct settings *own = &file->settings, leader = *own;

    /* First on this rank's own terms, to see what it could do. */
    configure_store(file, own->no_locks);
    struct store_traits traits = store_describe(file->store);
    int64_t any[OBJECTIONS] = {
        [NO_LOCKS] = !traits.locks,
        [LOCKS_FORBIDDEN] = own->no_locks || (!traits.locks && !traits.untried),
        [NO_MAPPING] = traits.storage.no_map ||
                       (own->method != WEIR_METHOD_AUTO && own->method != WEIR_METHOD_MAP),
        [NO_RESERVING] = !traits.storage.reserves,
        [NO_MEETING] = !traits.storage.no_map || !may_hold_for_others(file),
        [NETWORK] = own->network,
        [DEVICE] =
            own->gpu == TRISTATE_AUTOMATIC ? quirks_gpu_aware() : own->gpu == TRISTATE_ENABLE,
    };

    team_broadcast(file->team, &leader, sizeof(leader), 0);
    team_reduce(file->team, any, OBJECTIONS, MPI_INT64_T, MPI_MAX);
    settings_copy(own, &leader, SCOPE_FILE);
    own->network = (int)any[NETWORK];
    file->all_lock = !any[NO_LOCKS];
    file->all_map = !any[NO_MAPPING];
    file->all_reserve = !any[NO_RESERVING];
    file->all_meet = !any[NO_MEETING];
    file->stages_device = any[DEVICE];
    file->locks_forbidden = any[LOCKS_FORBIDDEN];
    hints_configure_store(file);
}

/* Host names in cb_config_list are not honoured, only its wildcard. */
int hints_aggregators(const struct mpi_file *file)
{
    const char *list = file->settings.cb_config_list, *wildcard = strstr(list, "*:");
    int64_t wanted = file->settings.cb_nodes, per_node = *list != '\0';

    if (wildcard)
        per_node = wildcard[2] == '*' ? MOST_AGGREGATORS : max64(strtol(wildcard + 2, NULL, 10), 1);
    if (wanted == 0)
        wanted = file->team->node_count * min64(per_node, MOST_AGGREGATORS);
    return (int)min64(min64(wanted, file->team->size), MOST_AGGREGATORS);
}

MPI_Info hints_in_use(const struct mpi_file *file)
{
    struct settings used = file->settings;
    char value[WEIR_OPTION_TEXT_BYTES];
    MPI_Info info;

    used.cb_nodes = hints_aggregators(file);
    if (used.cb_nodes == 0)
        used.cb_nodes = min64(file->team->node_count, MOST_AGGREGATORS);
    used.striping_factor = 0;
    used.mem = store_describe(file->store).in_memory;
    if (file->striping.count > 0) {
        /* The last component of a progressive file holds the bulk of it. */
        used.striping_unit = file->striping.components[file->striping.count - 1].stripe_bytes;
        used.striping_factor = file->striping.components[file->striping.count - 1].stripe_count;
    }
    MPI_Info_create(&info);
    for (const struct weir_option *option = settings_options; option->name; option++) {
        weir_option_format(option, &used, value);
        if (value[0] && strcmp(value, "-1") != 0)
            MPI_Info_set(info, option->name, value);
    }
    if (file->name[0] && strlen(file->name) < MPI_MAX_INFO_VAL)
        MPI_Info_set(info, "filename", file->name);
    return info;
}
