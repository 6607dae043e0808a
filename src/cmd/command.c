#include "cmd/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"

int command_locate(int depth, const char *relative, char path[PATH_MAX], struct weir_error *err)
{
    static const char self[] = "/proc/self/exe";
    char root[PATH_MAX];
    char *slash;

    if (!realpath(self, root))
        return weir_fail_errno(err, -errno, self, "find where Weir is installed");
    for (int i = 0; i <= depth && (slash = strrchr(root, '/')); i++)
        *slash = '\0';
    if (snprintf(path, PATH_MAX, "%s/%s", root, relative) >= PATH_MAX)
        return weir_fail_errno(err, -ENAMETOOLONG, root, "use this install");
    return 0;
}

int command_export(const char *variable, const char *value, struct weir_error *err)
{
    return setenv(variable, value, 1) < 0 ? weir_fail(err, -ENOMEM, "%s: out of memory", variable)
                                          : 0;
}

int command_print_version(void)
{
    puts("weir " WEIR_VERSION);
    return command_finish_output();
}

int command_finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    if (errno != EPIPE)
        weir_warn("cannot write to standard output: %s", strerror(errno));
    return EXIT_FAILURE;
}

int command_refuse(const char *part, const char *form, const struct weir_error *err)
{
    weir_warn("%s (see 'weir %s %s --help')", err->text, part, form);
    return EXIT_USAGE;
}

int command_conclude(const char *part, const char *form, int rc, const struct weir_error *err)
{
    if (rc == 0)
        return command_finish_output();
    if (rc == -EDOM)
        return command_refuse(part, form, err);
    weir_warn("%s", err->text);
    return EXIT_FAILURE;
}
