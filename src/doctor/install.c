#include "doctor/install.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "run/listing.h"
#include "run/program.h"

bool install_has(const char *prefix, const char *relative)
{
    char *path = weir_print("%s/%s", prefix, relative);
    bool found = access(path, R_OK) == 0;

    free(path);
    return found;
}

static void explain_refusal(const struct weir_error *complaint, struct finding *finding)
{
    char soname[LISTING_NAME_BYTES];

    if (!listing_lacks(complaint, soname)) {
        finding_say(finding, STATE_ABSENT, "%s", complaint->text);
        finding_advise(finding, "build Weir on this machine");
        return;
    }
    finding_say(finding, STATE_ABSENT, "%s is not found", soname);
    finding_advise(finding, "install %s, or add its folder to LD_LIBRARY_PATH", soname);
}

bool install_check_loads(const char *prefix, const char *relative, struct finding *finding)
{
    char *path = weir_print("%s/%s", prefix, relative);
    struct listing unwanted = { 0 };
    struct weir_error err;
    struct image self;

    image_read("/proc/self/exe", &self); /* a library names no loader */
    int rc = listing_read(self.loader, path, &unwanted, &err);
    if (rc < 0)
        explain_refusal(&err, finding);
    listing_clear(&unwanted);
    free(path);
    return rc == 0;
}

char *install_ask_version(const char *name, char path[PATH_MAX])
{
    struct program program;
    struct capture capture;

    if (program_find(name, &program, NULL) < 0)
        return NULL;
    strcpy(path, program.path);
    capture_run((char *[]){ path, "--version", NULL }, INSTALL_PATIENCE_MS, &capture);
    if (capture.succeeded)
        return capture.text;
    free(capture.text);
    return NULL;
}

char *install_version_in(const char *text)
{
    for (; *text; text++)
        if (isdigit((unsigned char)*text) && text[strspn(text, "0123456789")] == '.')
            return weir_print("%.*s", (int)strspn(text, "0123456789."), text);
    return NULL;
}
