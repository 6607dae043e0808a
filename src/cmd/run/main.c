/* weir run: checks the settings, preloads the MPI-IO library and becomes the user's program. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "cmd/run/profile.h"
#include "cmd/run/request.h"
#include "cmd/run/settings.h"
#include "run/job.h"
#include "run/launch.h"
#include "run/preload.h"
#include "settings/memory_wish.h"

/* Every rank reports an error: mpiexec may end rank 0 as soon as another rank exits. */
static int fail(int status, const struct weir_error *err)
{
    weir_warn("%s", err->text);
    return status;
}

static int locate_libraries(char folder[PATH_MAX], struct weir_error *err)
{
    return command_locate(2, "lib/weir", folder, err);
}

static int print_library(enum abi abi)
{
    char folder[PATH_MAX], path[PATH_MAX];
    struct weir_error err;

    if (locate_libraries(folder, &err) < 0 || launch_find_library(folder, abi, path, &err) < 0)
        return fail(EXIT_FAILURE, &err);
    if (strpbrk(path, PRELOAD_SEPARATORS))
        weir_warn("LD_PRELOAD would split this path; start the program with 'weir run' instead");
    puts(path);
    return command_finish_output();
}

/* A bad variable stops the job now. A hints file may be the site's, and ROMIO forgives its faults,
 * so the library only warns of those. */
static int load_settings(const struct run_request *request, struct settings *settings,
                         struct weir_error *err)
{
    int rc =
        request->stats ? command_export("WEIR_STATS", request->json ? "json" : "text", err) : 0;

    if (rc == 0 && request->mem_pattern)
        rc = command_export("WEIR_MEM_PATTERN", request->mem_pattern, err);
    if (rc == 0 && request->required)
        rc = command_export("WEIR_REQUIRE", "true", err);
    /* The program may be a script, which hands the name on in another way. */
    if (rc == 0 && request->command && !memory_wish_in_environment() &&
        memory_wish_in_arguments(request->command))
        rc = command_export("WEIR_MEM_TRANSPORT", "auto", err);
    if (rc < 0)
        return rc;
    job_warn_of_misspelt_variables();
    return request->action == RUN_PROGRAM ? settings_apply_environment(settings, err)
                                          : settings_load(settings, err);
}

static int run_program(const struct run_request *request)
{
    char folder[PATH_MAX];
    struct program program;
    struct weir_error err;
    int rc = program_find(request->command[0], &program, &err);

    if (rc < 0)
        return fail(rc == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, &err);
    if ((rc = locate_libraries(folder, &err)) < 0 ||
        (rc = launch_prepare(&program, request->mpi, folder, &err)) < 0)
        return fail(rc == -EINVAL ? EXIT_USAGE : EXIT_FAILURE, &err);
    program_exec(&program, request->command, &err);
    return fail(EXIT_CANNOT_RUN, &err);
}

int main(int argc, char **argv)
{
    struct run_request request;
    struct settings settings = { 0 };
    struct weir_error err;

    if (run_request_parse(argc, argv, &request, &err) < 0) {
        weir_warn("%s (see 'weir run --help')", err.text);
        return EXIT_USAGE;
    }
    if (request.action == RUN_PRINT_VERSION)
        return command_print_version();
    if (request.action == RUN_PRINT_LIBRARY)
        return print_library(request.mpi);
    if (request.action == RUN_PRINT_HELP) {
        run_request_print_help();
        run_settings_print_help();
        return command_finish_output();
    }

    if (load_settings(&request, &settings, &err) < 0 ||
        run_profile_choose(request.profile, &err) < 0)
        return fail(EXIT_USAGE, &err);
    if (request.action == RUN_PROGRAM)
        return run_program(&request);
    if (request.json)
        run_settings_print_json(&settings);
    else
        run_settings_print_text(&settings);
    return command_finish_output();
}
