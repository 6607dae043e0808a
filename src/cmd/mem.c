/* weir mem: the first rank carries the command out, and the others serve their nodes meanwhile. */
#include <errno.h>
#include <signal.h>
#include <strings.h>
#include <unistd.h>

#include "cmd/command.h"
#include "cmd/grammar.h"
#include "common/fail.h"
#include "common/mpi_library.h"
#include "mem/admin/care.h"
#include "mem/admin/mount.h"
#include "mem/admin/print.h"
#include "mem/mpi/plugin.h"
#include "mem/site.h"
#include "run/job.h"

enum form {
    LS,
    STAT,
    CAT,
    PUT,
    FLUSH,
    REBUILD,
    RM,
    CLEAN,
    SERVE
};

struct command {
    bool json, force;
    struct command_line line;
    struct settings settings;
    struct cluster *cluster;
    int shown;
};

#define AT(field) offsetof(struct command, field)

/* clang-format off */
static const struct grammar_form FORMS[] = {
    [LS] = { "ls", "[PATH...]", 0, INT_MAX, "List the memory files, or those in some folders" },
    [STAT] = { "stat", "PATH...", 1, INT_MAX, "Check a file's fragments, and show where they lie" },
    [CAT] = { "cat", "PATH...", 1, INT_MAX, "Write a file to standard output" },
    [PUT] = { "put", "PATH...", 1, INT_MAX, "Load a file from disk, spread over the nodes" },
    [FLUSH] = { "flush", "[PATH...]", 0, INT_MAX, "Write a file to disk; by default all that are unflushed" },
    [REBUILD] = { "rebuild", "[PATH...]", 0, INT_MAX, "Restore lost fragments and redundancy; by default of all files" },
    [RM] = { "rm", "PATH...", 1, INT_MAX, "Drop a file's fragments, and leave the file on disk" },
    [CLEAN] = { "clean", "", 0, 0, "Drop all that no job uses and that is not the only copy; for an epilog" },
    [SERVE] = { "serve", "FOLDER", 1, 1, "Mount the files read-only, each below FOLDER at its own path" },
    { 0 },
};

static const struct grammar_option OPTIONS[] = {
    { 1U << LS | 1U << STAT, 0, NULL, { "json", WEIR_OPT_FLAG, AT(json), .help = "Print JSON" } },
    { 1U << FLUSH, 0, NULL, { "force", WEIR_OPT_FLAG, AT(force),
      .help = "Overwrite a file that another program has changed" } },
    { 0 },
};
/* clang-format on */

static const struct grammar GRAMMAR = {
    "weir mem",
    "Look after files that live in the memory of a job's nodes. Start it with one rank\n"
    "on each node: mpiexec -ppn 1 weir mem ls. It takes weir run's WEIR_MEM_* variables.",
    FORMS, OPTIONS, NULL
};

static int show(struct command *command, const char *path, struct weir_error *err)
{
    bool details = command->line.form == STAT;
    struct status status;
    int rc = status_take(command->cluster, path, details, &status, err);

    if (rc == 0 && command->json) {
        fputs(command->shown++ ? "," : "", stdout);
        print_json(&status, details);
    } else if (rc == 0 && details) {
        print_details(&status, command->cluster->node_count);
    } else if (rc == 0) {
        if (command->shown++ == 0)
            print_list_heading();
        print_list_row(&status);
    }
    global_state_release(&status.global);
    return rc;
}

/* Does the work, and says what came of it where that is not plain. */
static int change(struct command *command, const char *path, bool named, struct weir_error *err)
{
    const struct settings *settings = &command->settings;
    struct cluster *cluster = command->cluster;
    enum form form = command->line.form;
    struct status status;
    int rc = form == PUT ? care_put(cluster, path, settings->mem_round_robin, err) : 0;

    if (rc < 0)
        return rc;
    rc = status_take(cluster, path, false, &status, err);
    global_state_release(&status.global);
    const struct head *head = &status.global.head;

    /* A job may have written it back, and left no fragments. */
    if (rc == -ENOENT && named && form != PUT && access(path, F_OK) == 0)
        return mem_flush(cluster, path, false, err);
    if (rc < 0 || (!named && (!head->unflushed || status.state == STATE_WRITING)))
        return rc;
    if (form == FLUSH)
        return mem_flush(cluster, path, command->force, err);
    if (form == REBUILD)
        return care_rebuild(cluster, path, settings->mem_redundancy, err);
    if (form == PUT && status.held_bytes < head->size && !head->unflushed)
        weir_warn("%s: the nodes have room for only %s of %s", path,
                  weir_size_format(status.held_bytes).text, weir_size_format(head->size).text);
    if (form == CLEAN)
        weir_warn("%s: keeping the only copy of %s; 'weir mem flush' writes it to disk", path,
                  weir_size_format(status.dirty_bytes).text);
    return 0;
}

static bool act(struct command *command, const char *path, bool named)
{
    enum form form = command->line.form;
    struct weir_error err;
    int rc = form <= STAT    ? show(command, path, &err)
             : form == CAT   ? care_cat(command->cluster, path, stdout, &err)
             : form == RM    ? care_remove(command->cluster, path, &err)
             : form == SERVE ? mount_serve(command->cluster, path, &err)
                             : change(command, path, named, &err);

    /* A listed file may have gone since. */
    if (rc == -ENOENT && !named && form == LS)
        return true;
    if (rc < 0)
        weir_warn("%s", err.text);
    return rc >= 0;
}

/* On the files at or below `folder`. */
static bool act_on_all(struct command *command, const char *folder)
{
    char top[PATH_MAX] = "";
    struct weir_error err;
    path_list paths = { 0 };
    bool done = (!folder || backing_resolve(folder, top, &err) == 0) &&
                status_list(command->cluster, &paths, &err) == 0;
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);

    if (!done)
        weir_warn("%s", err.text);
    WEIR_EACH (path, &paths)
        if (strncmp(*path, top, length) == 0 && ((*path)[length] == '/' || !(*path)[length]))
            done &= act(command, *path, false);
    status_release_list(&paths);
    return done;
}

static int carry_out(struct command *command)
{
    const struct command_line *line = &command->line;
    struct weir_error err;
    bool done = true;

    if (line->form == CLEAN && care_clean(command->cluster, &err) < 0) {
        weir_warn("%s", err.text);
        return EXIT_FAILURE;
    }
    fputs(command->json ? "{\"files\":[" : "", stdout);
    if (line->word_count == 0)
        done = act_on_all(command, NULL);
    for (int i = 0; i < line->word_count; i++) {
        const char *path = line->words[i] + (strncasecmp(line->words[i], "mem:", 4) == 0 ? 4 : 0);

        done &= line->form == LS ? act_on_all(command, path) : act(command, path, true);
    }
    fputs(command->json ? "]}\n" : "", stdout);
    return command_finish_output() == EXIT_SUCCESS && done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_alone(struct command *command)
{
    command->cluster = weir_need(site_open_host(&command->settings, 0));
    int status = carry_out(command);

    mem_finish(command->cluster);
    site_close_host(command->cluster);
    return status;
}

static int run_launched(struct command *command, __typeof__(weir_nodes_start) *start)
{
    struct settings *settings = &command->settings;
    struct launched launched;
    struct cluster cluster;
    struct weir_error err;
    int status = EXIT_SUCCESS;

    if (strstr(settings->mem_dir, "%n") && settings->ranks_per_node == 0)
        settings->ranks_per_node = 1;
    settings->mem_transport = TRANSPORT_MESSAGES;
    start(settings, command->cluster = &cluster, &launched);
    if (launched.size == 1) {
        mpi_library_fail_alone(&err);
        weir_warn("%s", err.text);
        status = EXIT_FAILURE;
    } else if (launched.rank == 0) {
        status = carry_out(command);
    } else if (command->line.form == SERVE) {
        /* If this rank ended first, the launcher would kill the one that has to unmount. */
        signal(SIGINT, SIG_IGN);
        signal(SIGTERM, SIG_IGN);
    }
    launched.finish(&cluster);
    return status;
}

int main(int argc, char **argv)
{
    struct command command = { 0 };
    __typeof__(weir_nodes_start) *start;
    struct weir_error err;
    char folder[PATH_MAX];
    int status = grammar_parse(&GRAMMAR, argc, argv, &command, &command.line);

    if (status != GRAMMAR_PARSED)
        return status;
    job_warn_of_misspelt_variables();
    settings_load(&command.settings, NULL);
    if (settings_apply_environment(&command.settings, &err) < 0) {
        weir_warn("%s", err.text);
        return EXIT_USAGE;
    }
    if (command_locate(2, "lib/weir", folder, &err) < 0 ||
        mpi_library_load_plugin(folder, "nodes", "weir_nodes_start", (void **)&start, &err) < 0) {
        weir_warn("%s", err.text);
        return EXIT_FAILURE;
    }
    return start ? run_launched(&command, start) : run_alone(&command);
}
