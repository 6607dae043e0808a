/* weir doctor: what this machine has, and what each part can do on it. */
#include <argp.h>
#include <errno.h>
#include <stdio.h>

#include "cmd/command.h"
#include "cmd/usage.h"
#include "common/fail.h"
#include "doctor/kernel.h"
#include "doctor/mpi.h"
#include "doctor/parts.h"
#include "doctor/print.h"
#include "doctor/storage.h"

enum {
    KEY_JSON = 256
};

static const struct argp_option options[] = {
    { "json", KEY_JSON, .doc = "Print JSON instead of a table" },
    { "help", 'h', .doc = "Show this help", .group = -1 },
    { "version", 'V', .doc = "Show the version", .group = -1 },
    { 0 },
};

struct request {
    char **folders; /* within argv */
    int folder_count, next_word;
    bool json, help, version;
};

static error_t take_key(int key, char *value, struct argp_state *state)
{
    struct request *request = state->input;

    if (key >= ARGP_KEY_END)
        return ARGP_ERR_UNKNOWN;
    request->next_word = state->next;
    request->json |= key == KEY_JSON;
    request->help |= key == 'h';
    request->version |= key == 'V';
    if (key == ARGP_KEY_ARG)
        request->folders[request->folder_count++] = value; /* over words that argp is done with */
    return 0;
}

static const struct argp grammar = {
    .options = options,
    .parser = take_key,
    .args_doc = "[FOLDER...]",
    .doc = "Say which MPIs, file systems and kernel features this machine has, and what each part "
           "of Weir can do here. Without a FOLDER, it examines the working folder and lists the "
           "mounts that nodes share.",
};

/* A folder that fails does not keep the others from being examined. */
static bool examine_folders(char *const *folders, int count, finding_list *findings)
{
    struct weir_error err;
    bool all = true;

    for (int i = 0; i < count; i++)
        if (storage_examine_folder(folders[i], findings, &err) < 0) {
            weir_warn("%s", err.text);
            all = false;
        }
    return all;
}

static int report(const struct request *request)
{
    finding_list findings = { 0 };
    struct weir_error err;
    char prefix[PATH_MAX];

    if (command_locate(2, "", prefix, &err) < 0) {
        weir_warn("%s", err.text);
        return EXIT_FAILURE;
    }
    if (prefix[1])
        *strrchr(prefix, '/') = '\0';
    bool examined = request->folder_count > 0
                        ? examine_folders(request->folders, request->folder_count, &findings)
                        : examine_folders((char *[]){ "." }, 1, &findings);
    if (request->folder_count == 0)
        storage_list_shared(&findings);
    mpi_examine(prefix, &findings);
    kernel_examine(&findings);
    parts_examine(prefix, &findings);
    (request->json ? print_findings_json : print_findings_text)(&findings, prefix);
    findings_clear(&findings);
    return command_finish_output() == EXIT_SUCCESS && examined ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct request request = { .folders = argv + 1, .next_word = 1 };
    struct weir_error err;

    if (argp_parse(&grammar, argc, argv, ARGP_IN_ORDER | ARGP_SILENT, NULL, &request) != 0) {
        usage_refuse_option(options, argv[request.next_word], &err);
        weir_warn("%s (see 'weir doctor --help')", err.text);
        return EXIT_USAGE;
    }
    if (request.help) {
        argp_help(&grammar, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG,
                  "weir doctor");
        return command_finish_output();
    }
    return request.version ? command_print_version() : report(&request);
}
