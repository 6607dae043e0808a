/* Trying the files of the install in `prefix`, and the programs that it relies on. */
#ifndef WEIR_DOCTOR_INSTALL_H
#define WEIR_DOCTOR_INSTALL_H

#include <limits.h>

#include "doctor/findings.h"
#include "run/capture.h"

enum {
    INSTALL_PATIENCE_MS = 5000
};

bool install_has(const char *prefix, const char *relative);

/* Whether a program or library of the install would load. If not, `finding` says why and is absent.
 */
bool install_check_loads(const char *prefix, const char *relative, struct finding *finding);

/* What `name --version` prints, to be freed; NULL if it is not on PATH, or fails. */
char *install_ask_version(const char *name, char path[PATH_MAX]);

/* The first number with a dot in such a text, as "4.1.4"; to be freed. NULL if there is none. */
char *install_version_in(const char *text);

#endif
