#include "pool/serve/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/units.h"
#include "pool/serve/nbdkit.h"

#define AT(field) .offset = offsetof(struct server_settings, field)

enum {
    DEFAULT_THREADS = 16
};

const char *const cache_mode_names[] = { [CACHE_NONE] = "none", [CACHE_DEFAULT] = "default", NULL };

const struct weir_option server_options[] = {
    { "pool", WEIR_OPT_WORD, AT(pool) },
    { "policy", WEIR_OPT_WORD, AT(policy) },
    { "models", WEIR_OPT_WORD, AT(model_folder) },
    { "unix", WEIR_OPT_WORD, AT(unix_path) },
    { "bind", WEIR_OPT_WORD, AT(address) },
    { "port", WEIR_OPT_WORD, AT(port) },
    { "metrics", WEIR_OPT_WORD, AT(metrics_path) },
    { "cache", WEIR_OPT_CHOICE, AT(cache), .choices = cache_mode_names },
    { "reclaim", WEIR_OPT_DURATION, AT(reclaim_ns), .max = INT64_MAX },
    { 0 },
};

typedef WEIR_ARRAY(char *) word_list;

static void add_word(word_list *words, char *word)
{
    *weir_push(words) = word;
}

static void add_tls(word_list *words, const struct launch *launch)
{
    const struct server_settings *server = &launch->server;

    /* nbdkit has one mode for all sockets. With both, it is the plugin that insists on TLS. */
    add_word(words, weir_print("--tls=%s", !server->port       ? "off"
                                           : server->unix_path ? "on"
                                                               : "require"));
    if (launch->tls_certificates)
        add_word(words, weir_print("--tls-certificates=%s", launch->tls_certificates));
    if (launch->tls_psk)
        add_word(words, weir_print("--tls-psk=%s", launch->tls_psk));
    if (launch->tls_verify_peer)
        add_word(words, weir_copy("--tls-verify-peer"));
}

static void add_settings(word_list *words, const struct server_settings *settings)
{
    for (const struct weir_option *option = server_options; option->name; option++) {
        char text[WEIR_OPTION_TEXT_BYTES];
        const char *value = text;

        if (option->type == WEIR_OPT_WORD)
            value = *(const char *const *)((const char *)settings + option->offset);
        else
            weir_option_format(option, settings, text);
        if (value)
            add_word(words, weir_print("%s=%s", option->name, value));
    }
}

/* Where it finds no certificates, nbdkit --tls=on only warns. */
static int check_credentials(const struct launch *launch, struct weir_error *err)
{
    static const char *const files[] = { "ca-cert.pem", "server-cert.pem", "server-key.pem" };
    int rc = 0;

    if (launch->tls_psk && access(launch->tls_psk, R_OK) < 0)
        return weir_fail_errno(err, -errno, launch->tls_psk, "read");
    for (int i = 0; launch->tls_certificates && i < WEIR_COUNT_OF(files) && rc == 0; i++) {
        char *path = weir_print("%s/%s", launch->tls_certificates, files[i]);

        if (access(path, R_OK) < 0)
            rc = weir_fail_errno(err, -errno, path, "read");
        free(path);
    }
    return rc;
}

static bool has_fragile_nbdkit(void)
{
    FILE *answer = popen("nbdkit --version 2>/dev/null", "re");
    char line[128] = "";
    bool found = answer && fgets(line, sizeof(line), answer) && nbdkit_is_fragile(line);

    if (answer)
        pclose(answer);
    return found;
}

static int64_t choose_threads(int64_t asked)
{
    if (asked == 1 || !has_fragile_nbdkit())
        return asked ? asked : DEFAULT_THREADS;
    weir_warn("this nbdkit can abort if a client dies with several requests under way, %s; "
              "nbdkit " MENDED_NBDKIT " is free of that",
              asked ? "which --threads allows" : "so each connection gets one at a time");
    return asked ? asked : 1;
}

static void export_number(const char *name, int number)
{
    char text[16];

    snprintf(text, sizeof(text), "%d", number);
    setenv(name, text, 1);
}

static int pass_placeholders(int count, struct weir_error *err)
{
    for (int i = 0; i < count; i++)
        if (dup2(STDERR_FILENO, LAUNCH_FIRST_FD + i) < 0)
            return weir_fail_errno(err, -errno, "standard error", "pass it to nbdkit");
    export_number("LISTEN_FDS", count);
    export_number("LISTEN_PID", getpid());
    return 0;
}

/* nbdkit 1.32 has 192 MiB of static data, and dies without a word if that does not fit. */
static void warn_of_tight_memory(void)
{
    struct rlimit space, data;

    if (getrlimit(RLIMIT_AS, &space) == 0 && getrlimit(RLIMIT_DATA, &data) == 0 &&
        (space.rlim_cur < 300 * MIB || data.rlim_cur < 300 * MIB))
        weir_warn(
            "nbdkit may crash as it starts: ulimit -v or -d is below the 300 MiB that it needs");
}

int launch_server(const struct launch *launch, const char *plugin, struct weir_error *err)
{
    int rc, sockets = (launch->server.unix_path != NULL) + (launch->server.port != NULL);
    word_list words = { 0 };

    if (access(plugin, F_OK) < 0)
        return weir_fail(err, -ENOENT, "this install was built without nbdkit: %.240s is missing",
                         plugin);
    if ((rc = check_credentials(launch, err)) < 0 || (rc = pass_placeholders(sockets, err)) < 0)
        return rc;
    add_word(&words, weir_copy("nbdkit"));
    add_word(&words, weir_copy("--foreground"));
    add_word(&words, weir_print("--threads=%" PRId64, choose_threads(launch->threads)));
    add_tls(&words, launch);
    add_word(&words, weir_copy(plugin));
    add_settings(&words, &launch->server);
    add_word(&words, NULL);
    warn_of_tight_memory();
    execvp(words.at[0], words.at);
    rc = errno == ENOENT
             ? weir_fail(err, -ENOENT,
                         "serving needs nbdkit " OLDEST_NBDKIT " or newer on PATH; install it")
             : weir_fail_errno(err, -errno, "nbdkit", "run");
    WEIR_EACH (word, &words)
        free(*word);
    free(words.at);
    return rc;
}
