#include "common/launcher.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"

bool weir_launcher_counts_several(const char *variable)
{
    const char *size = getenv(variable);

    return size && strtol(size, NULL, 10) > 1;
}

/* Slurm sets PMI_SIZE too, but not Hydra's count for the node. */
enum abi weir_launcher_abi(void)
{
    if (weir_launcher_counts_several("OMPI_COMM_WORLD_SIZE"))
        return ABI_OPENMPI;
    return weir_launcher_counts_several("PMI_SIZE") && getenv("MPI_LOCALNRANKS") ? ABI_MPICH
                                                                                 : ABI_NONE;
}

const char *weir_launcher_rank_variable(void)
{
    /* Schedulers come last: ranks that mpiexec starts inherit the batch script's number. */
    static const char *const variables[] = {
        "OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMI_ID",      "PMIX_RANK",
        "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "ALPS_APP_PE", "FLUX_TASK_RANK",
        "SLURM_PROCID",
    };

    for (size_t i = 0; i < sizeof(variables) / sizeof(*variables); i++) {
        const char *rank = getenv(variables[i]);

        if (rank && *rank)
            return variables[i];
    }
    return NULL;
}

static FILE *open_fact(int pid, const char *fact)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/%s", pid, fact);
    return fopen(path, "re");
}

static bool was_started_with(int pid, const char *assignment)
{
    FILE *variables = open_fact(pid, "environ");
    char *entry = NULL;
    size_t room = 0;
    bool found = false;

    while (variables && !found && getdelim(&entry, &room, '\0', variables) > 0)
        found = strcmp(entry, assignment) == 0;
    free(entry);
    if (variables)
        fclose(variables);
    return found;
}

/* Field `number` of proc_pid_stat(5), from the third on; 0 if it cannot be read. */
static uint64_t status_field(int pid, int number)
{
    FILE *status = open_fact(pid, "stat");
    char line[1024];
    /* The second field is the program's name in brackets, and may hold anything. */
    const char *at = status && fgets(line, sizeof(line), status) ? strrchr(line, ')') : NULL;

    if (status)
        fclose(status);
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

enum {
    PARENT_FIELD = 4,
    START_TIME_FIELD = 22
};

/* Scripts between the launcher and this process have the same rank. */
int weir_launcher_process(void)
{
    const char *variable = weir_launcher_rank_variable();
    char assignment[64];
    int pid = getppid();

    if (!variable)
        return 0;
    snprintf(assignment, sizeof(assignment), "%s=%s", variable, getenv(variable));
    while (pid > 0 && was_started_with(pid, assignment))
        pid = (int)status_field(pid, PARENT_FIELD);
    return pid;
}

uint64_t weir_launcher_key(void)
{
    int pid = weir_launcher_process();
    uint64_t start = pid > 0 ? status_field(pid, START_TIME_FIELD) : 0;
    char name[64];

    snprintf(name, sizeof(name), "%d %" PRIu64, pid, start);
    return start ? weir_hash_text(0, name) : 0;
}
