#include "doctor/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "access/fs/filesystem.h"
#include "doctor/install.h"
#include "doctor/kernel.h"
#include "pool/serve/nbdkit.h"
#include "settings/settings.h"

#define PROGRAM(part) "libexec/weir/weir-" part

struct visit {
    const char *prefix;
    const finding_list *findings;
    struct finding *finding;
};

/* Makes the part `state`, with the words `loss`, unless the kernel has the feature. */
static void check_kernel(const struct visit *v, const char *feature, enum state state,
                         const char *loss)
{
    const struct finding *found = findings_get(v->findings, TOPIC_KERNEL, feature);

    if (found->state != STATE_OK) {
        finding_say(v->finding, state, "without %s, %s", feature, loss);
        finding_advise(v->finding, "%s", found->advice);
    }
}

static bool check_mpi(const struct visit *v, enum state state, const char *loss)
{
    WEIR_EACH (mpi, v->findings)
        if (mpi->topic == TOPIC_MPI && mpi->state == STATE_OK)
            return true;
    finding_say(v->finding, state, "no MPI is usable, so %s", loss);
    finding_advise(v->finding, "see under MPI");
    return false;
}

static bool check_files(const struct visit *v, enum state state, const char *const *files)
{
    for (; *files; files++)
        if (!install_has(v->prefix, *files)) {
            finding_say(v->finding, state, "%s is missing", *files);
            finding_advise(v->finding, "install Weir anew");
            return false;
        }
    return true;
}

static void examine_run(const struct visit *v)
{
    struct settings settings;
    struct weir_error err;

    if (!check_files(v, STATE_ABSENT, (const char *[]){ "lib/weir/libweir-late.so", NULL }) ||
        !check_mpi(v, STATE_ABSENT, "it serves only programs that bring their own"))
        return;
    if (!BUILT_WITH_URING) {
        finding_say(v->finding, STATE_LIMITED,
                    "built without liburing, so direct I/O runs on threads");
        finding_advise(v->finding, "install liburing, and build Weir again");
    }
    check_kernel(v, KERNEL_IO_URING, STATE_LIMITED, "direct I/O runs on threads");
    if (settings_load(&settings, &err) < 0) {
        finding_say(v->finding, STATE_LIMITED, "%s", err.text);
        finding_advise(v->finding, "mend that setting");
    }
}

/* The fragments' folder is made at first use, so this judges the nearest one that exists. */
static void examine_mem(const struct visit *v)
{
    struct settings settings;
    int fd;

    settings_load(&settings, NULL);
    char *folder = settings.mem_dir;
    if (folder[0] != '/') {
        finding_say(v->finding, STATE_ABSENT, "'%s' is not an absolute path", folder);
    } else {
        while ((fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0 && errno == ENOENT)
            folder = dirname(folder);
        struct filesystem traits = filesystem_of(fd);

        if (fd < 0 || eaccess(folder, W_OK | X_OK) < 0)
            finding_say(v->finding, STATE_ABSENT, "cannot keep fragments in %s: %s", folder,
                        strerror(fd < 0 ? ENOTDIR : errno));
        else if (!filesystem_may_be_local(&traits))
            finding_say(v->finding, STATE_ABSENT, "cannot keep fragments on %s", traits.name);
        else
            finding_say(v->finding, STATE_OK, "keeps fragments under %s, on %s", folder,
                        traits.name);
        if (fd >= 0)
            close(fd);
    }
    if (v->finding->state == STATE_ABSENT)
        finding_advise(v->finding, "set WEIR_MEM_DIR to a folder in the node's memory or drive");
    else
        check_mpi(v, STATE_LIMITED, "its commands see this node alone");
}

static void examine_mem_serve(const struct visit *v)
{
    if (BUILT_WITH_FUSE) {
        check_kernel(v, KERNEL_FUSE, STATE_ABSENT, "it cannot mount");
        return;
    }
    finding_say(v->finding, STATE_ABSENT, "built without libfuse3");
    finding_advise(v->finding, "install libfuse3, and build Weir again");
}

static void examine_logs(const struct visit *v)
{
    check_mpi(v, STATE_LIMITED, "it collects on one node only");
}

static void examine_tune_sim(const struct visit *v)
{
    check_files(v, STATE_ABSENT, (const char *[]){ "share/weir/tune/model.json", NULL });
}

/* weir tune knows best where Lustre keeps its counters, and what to do if they cannot be read. */
static void examine_tune_run(const struct visit *v)
{
    char *path = weir_print("%s/" PROGRAM("tune"), v->prefix);
    struct capture status;
    int rc = capture_run((char *[]){ path, "status", "--interval=10ms", NULL }, INSTALL_PATIENCE_MS,
                         &status);

    if (rc < 0) {
        finding_say(v->finding, STATE_ABSENT, "'weir tune status' fails: %s", strerror(-rc));
    } else if (!status.succeeded) {
        char *message = strstr(status.text, "weir: ");
        char *advice = message ? message + strlen("weir: ") : status.text;

        advice[strcspn(advice, "\n")] = '\0';
        finding_say(v->finding, STATE_ABSENT, "%s", strsep(&advice, ";"));
        if (advice)
            finding_advise(v->finding, "%s", advice + strspn(advice, " "));
    } else if (geteuid() != 0) {
        finding_say(v->finding, STATE_LIMITED, "it can watch Lustre, but change nothing");
        finding_advise(v->finding, "run it as root");
    } else {
        examine_tune_sim(v);
    }
    free(status.text);
    free(path);
}

static void examine_tune_train(const struct visit *v)
{
    check_files(
        v, STATE_LIMITED,
        (const char *[]){ "share/weir/tune/simulated.csv", "share/weir/tune/emulated.csv", NULL });
}

static void examine_pool_sim(const struct visit *v)
{
    check_files(v, STATE_LIMITED,
                (const char *[]){ "share/weir/pool/weir.json", "share/weir/pool/fleetio.json",
                                  "share/weir/pool/ssdkeeper.json", NULL });
}

static void examine_pool_serve(const struct visit *v)
{
    char path[PATH_MAX];
    char *banner = install_ask_version("nbdkit", path);
    char *version = banner ? install_version_in(banner) : NULL;

    if (!version)
        finding_say(v->finding, STATE_ABSENT, "no working nbdkit on PATH");
    else if (strverscmp(version, OLDEST_NBDKIT) < 0)
        finding_say(v->finding, STATE_ABSENT, "%s is version %s", path, version);
    if (v->finding->state == STATE_ABSENT)
        finding_advise(v->finding, "install nbdkit " OLDEST_NBDKIT " or newer");
    else
        check_kernel(v, KERNEL_IO_URING, STATE_LIMITED, "flushes and large requests are slow");
    if (version && nbdkit_is_fragile(banner)) {
        finding_say(v->finding, STATE_LIMITED,
                    "with nbdkit %s, each connection gets one request at a time", version);
        finding_advise(v->finding, "install nbdkit " MENDED_NBDKIT " or newer");
    }
    free(version);
    free(banner);
}

static const struct part {
    const char *name;
    const char *file;    /* which must load */
    const char *needs;   /* to be built */
    const char *ability; /* said where nothing else is */
    void (*examine)(const struct visit *v);
} PARTS[] = {
    { "run", PROGRAM("run"), "an MPI", "serves the programs of each MPI that is ok", examine_run },
    { "mem", PROGRAM("mem"), "an MPI", "keeps files in memory", examine_mem },
    { "mem serve", PROGRAM("mem"), "an MPI and libfuse3", "mounts memory files",
      examine_mem_serve },
    { "logs", PROGRAM("logs"), "DuckDB, libdeflate, libarchive, zlib and bzip2",
      "analyses logs, alone or under mpiexec", examine_logs },
    { "tune run", PROGRAM("tune"), "jansson", "tunes this Lustre client", examine_tune_run },
    { "tune sim", PROGRAM("tune"), "jansson", "simulates Lustre, with the shipped model",
      examine_tune_sim },
    { "tune train", PROGRAM("tune-train"), "jansson and XGBoost", "fits models",
      examine_tune_train },
    { "pool sim", PROGRAM("pool"), "jansson, zlib, ISA-L and liburing",
      "simulates flash, with the shipped models", examine_pool_sim },
    { "pool serve", "lib/weir/nbdkit-weir-plugin.so",
      "nbdkit's headers, jansson, zlib, ISA-L and liburing", "serves volumes over NBD",
      examine_pool_serve },
};

void parts_examine(const char *prefix, finding_list *findings)
{
    for (const struct part *part = PARTS; part < PARTS + WEIR_COUNT_OF(PARTS); part++) {
        struct finding *finding = findings_add(findings, TOPIC_PART, part->name);

        if (!install_has(prefix, part->file)) {
            finding_say(finding, STATE_ABSENT, "left out of this install");
            finding_advise(finding, "build Weir with %s", part->needs);
        } else if (install_check_loads(prefix, part->file, finding)) {
            part->examine(&(struct visit){ prefix, findings, finding });
        }
        if (!finding->summary)
            finding_say(finding, STATE_OK, "%s", part->ability);
    }
}
