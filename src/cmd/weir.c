/* weir: hands over to a part's own program, so that no part loads another's libraries. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/command.h"
#include "common/fail.h"
#include "common/text.h"

static const struct part {
    const char *name;
    const char *summary;
} parts[] = {
    { "run", "Run an unmodified MPI program on a faster, stricter MPI-IO" },
    { "mem", "Look after files that live in the memory of a job's nodes" },
    { "logs", "Find slow runs, their causes and fixes in Darshan logs" },
    { "tune", "Tune a Lustre client's RPCs as it runs" },
    { "pool", "Share flash between tenants, lending bandwidth that is idle" },
    { "doctor", "Say what each part can do on this machine, and what it lacks" },
    { 0 },
};

static int part_locate(const struct part *part, char path[PATH_MAX], struct weir_error *err)
{
    char relative[NAME_MAX];

    snprintf(relative, sizeof(relative), "libexec/weir/weir-%s", part->name);
    int rc = command_locate(1, relative, path, err);
    if (rc == 0 && access(path, F_OK) < 0)
        return weir_fail(err, -ENOENT, "'%s' is not part of this install: %.240s is missing",
                         part->name, path);
    return rc;
}

static void print_help(FILE *stream)
{
    char path[PATH_MAX];

    fputs("Usage: weir COMMAND [ARG...]\n"
          "Make I/O on a cluster fast, without changes to applications.\n\n"
          "Commands:\n",
          stream);
    for (const struct part *part = parts; part->name; part++)
        if (part_locate(part, path, NULL) == 0)
            fprintf(stream, "  %-15s%s\n", part->name, part->summary);
    fputs("\nOptions:\n"
          "  -h, --help     Show this help\n"
          "  -V, --version  Show the version\n\n"
          "'weir COMMAND --help' describes a command.\n",
          stream);
}

static int part_exec(const struct part *part, char **argv)
{
    struct weir_error err;
    char path[PATH_MAX];

    if (part_locate(part, path, &err) == 0) {
        argv[0] = path;
        execv(path, argv);
        weir_fail_errno(&err, -errno, path, "run");
    }
    weir_warn("%s", err.text);
    return EXIT_FAILURE;
}

static int refuse(const char *word)
{
    static const char *const options[] = { "--help", "--version", NULL };
    const char *commands[sizeof(parts) / sizeof(*parts)] = { 0 };
    bool is_option = word[0] == '-';

    for (size_t i = 0; parts[i].name; i++)
        commands[i] = parts[i].name;
    weir_warn("unknown %s '%.60s'; the nearest is '%s' (see 'weir --help')",
              is_option ? "option" : "command", word,
              weir_text_nearest(word, is_option ? options : commands));
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }

    const char *word = argv[1];
    if (strcmp(word, "help") == 0 && argc > 2) {
        word = argv[2];
        argv[2] = "--help";
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_help(stdout);
        return command_finish_output();
    }
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0)
        return command_print_version();
    for (const struct part *part = parts; part->name; part++)
        if (strcmp(word, part->name) == 0)
            return part_exec(part, argv + 1);
    return refuse(word);
}
