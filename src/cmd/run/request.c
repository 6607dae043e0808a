#include "cmd/run/request.h"

#include <argp.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cmd/usage.h"
#include "common/fail.h"
#include "common/text.h"

enum {
    KEY_STATS = 256,
    KEY_JSON,
    KEY_MEM,
    KEY_PROFILE,
    KEY_MPI,
    KEY_REQUIRE,
    KEY_PRINT_LIBRARY,
    KEY_PRINT_SETTINGS,
};

static const struct argp_option options[] = {
    { "stats", KEY_STATS,
      .doc = "Report on each file when it is closed: bytes, time, the pattern "
             "seen, the method taken and why" },
    { "json", KEY_JSON, .doc = "Give --stats or --print-settings as JSON" },
    { "mem", KEY_MEM, "GLOB",
      .doc = "Keep the files that match in the nodes' memory (see 'man weir-mem')" },
    { "profile", KEY_PROFILE, "FILE",
      .doc = "Settings for each program and file, as 'weir logs advise' writes them" },
    { "mpi", KEY_MPI, "mpich|openmpi|standard",
      .doc = "The ABI of an MPI whose library's name Weir does not know" },
    { "require", KEY_REQUIRE, .doc = "Fail rather than run the program without Weir" },
    { "print-library", KEY_PRINT_LIBRARY,
      .doc = "Print the library's path, for LD_PRELOAD or a link line" },
    { "print-settings", KEY_PRINT_SETTINGS, .doc = "Print the settings in force" },
    { "help", 'h', .doc = "Show this help", .group = -1 },
    { "version", 'V', .doc = "Show the version", .group = -1 },
    { 0 },
};

struct parser {
    struct run_request *request;
    struct weir_error *err;
    int next_word; /* argp does not say which word it refused */
};

static error_t take_mpi(struct parser *parser, const char *name)
{
    for (enum abi abi = 0; abi_names[abi]; abi++)
        if (strcmp(name, abi_names[abi]) == 0) {
            parser->request->mpi = abi;
            return 0;
        }
    return weir_fail(parser->err, EINVAL,
                     "--mpi: '%.60s' is not mpich, openmpi or standard; the nearest is %s", name,
                     weir_text_nearest(name, abi_names));
}

static error_t take_action(struct parser *parser, enum run_action action)
{
    enum run_action *taken = &parser->request->action;

    if (*taken >= RUN_PRINT_HELP)
        return 0;
    if (*taken != RUN_PROGRAM && *taken != action && action < RUN_PRINT_HELP)
        return weir_fail(parser->err, EINVAL, "give --print-library or --print-settings, not both");
    *taken = action;
    return 0;
}

static error_t take_key(int key, char *value, struct argp_state *state)
{
    struct parser *parser = state->input;
    struct run_request *request = parser->request;

    if (key != ARGP_KEY_INIT && key != ARGP_KEY_ERROR && key != ARGP_KEY_FINI)
        parser->next_word = state->next;
    switch (key) {
    case KEY_STATS:
        request->stats = true;
        return 0;
    case KEY_REQUIRE:
        request->required = true;
        return 0;
    case KEY_JSON:
        request->json = true;
        return 0;
    case KEY_MEM:
        if (request->mem_pattern || !*value)
            return weir_fail(parser->err, EINVAL, "give --mem one glob; '@(a|b)' matches either");
        request->mem_pattern = value;
        return 0;
    case KEY_PROFILE:
        if (request->profile || !*value)
            return weir_fail(parser->err, EINVAL, "give --profile one file");
        request->profile = value;
        return 0;
    case KEY_MPI:
        return take_mpi(parser, value);
    case KEY_PRINT_LIBRARY:
        return take_action(parser, RUN_PRINT_LIBRARY);
    case KEY_PRINT_SETTINGS:
        return take_action(parser, RUN_PRINT_SETTINGS);
    case 'h':
        return take_action(parser, RUN_PRINT_HELP);
    case 'V':
        return take_action(parser, RUN_PRINT_VERSION);
    case ARGP_KEY_ARG:
        request->command = state->argv + state->next - 1;
        state->next = state->argc;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp grammar = {
    .options = options,
    .parser = take_key,
    .args_doc = "[--] PROGRAM [ARG...]\n--print-library\n--print-settings",
    .doc = "Run an unmodified MPI program on a faster, stricter MPI-IO:\n\n"
           "  mpiexec -n 64 weir run --stats ./app input.dat",
};

static int check_combination(const struct run_request *request, struct weir_error *err)
{
    if (request->action >= RUN_PRINT_HELP)
        return 0;
    if (request->action == RUN_PROGRAM && !request->command)
        return weir_fail(err, -EINVAL, "no program to run; say: mpiexec -n N weir run PROGRAM");
    if (request->action != RUN_PROGRAM && request->command)
        return weir_fail(err, -EINVAL, "the --print options run no program; leave out '%.60s'",
                         request->command[0]);
    if (request->json && !request->stats && request->action != RUN_PRINT_SETTINGS)
        return weir_fail(err, -EINVAL, "--json goes with --stats or --print-settings");
    return 0;
}

int run_request_parse(int argc, char **argv, struct run_request *request, struct weir_error *err)
{
    struct parser parser = { request, err, .next_word = 1 };

    *request = (struct run_request){ .mpi = ABI_NONE };
    err->text[0] = '\0';
    if (argp_parse(&grammar, argc, argv, ARGP_IN_ORDER | ARGP_SILENT, NULL, &parser) == 0)
        return check_combination(request, err);
    return err->text[0] ? -EINVAL : usage_refuse_option(options, argv[parser.next_word], err);
}

void run_request_print_help(void)
{
    argp_help(&grammar, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG, "weir run");
}
