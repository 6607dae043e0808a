#include "cmd/run/profile.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/command.h"
#include "common/fail.h"
#include "settings/profile.h"

#define SITE_PROFILE "etc/weir/profile"

static int choose_asked(const char *asked, struct weir_error *err)
{
    struct profile profile = { 0 };
    char path[PATH_MAX];
    struct stat status;

    /* Every rank reads it anew, perhaps after a change of directory. */
    if (stat(asked, &status) == 0 && S_ISFIFO(status.st_mode))
        return weir_fail(err, -EINVAL, "%.240s: a profile cannot come through a pipe; save it",
                         asked);
    int rc = profile_load(&profile, asked, "", err);

    profile_release(&profile);
    if (rc == 0 && !realpath(asked, path))
        rc = weir_fail_errno(err, -errno, asked, "resolve the path");
    if (rc == 0 && (rc = command_export(PROFILE_VARIABLE, path, err)) == 0)
        rc = command_export(PROFILE_ASKED_VARIABLE, path, err);
    return rc;
}

int run_profile_choose(const char *asked, struct weir_error *err)
{
    const char *named = getenv(PROFILE_VARIABLE);
    char path[PATH_MAX];

    if (asked)
        return choose_asked(asked, err);
    if (named)
        return realpath(named, path) ? command_export(PROFILE_VARIABLE, path, err) : 0;
    if (command_locate(2, SITE_PROFILE, path, NULL) == 0 && access(path, F_OK) == 0)
        return command_export(PROFILE_VARIABLE, path, err);
    return access("/" SITE_PROFILE, F_OK) == 0
               ? command_export(PROFILE_VARIABLE, "/" SITE_PROFILE, err)
               : 0;
}
