/* From the view `runs` to settings for each program and pattern of files. */
#ifndef WEIR_LOGS_ADVICE_ADVICE_H
#define WEIR_LOGS_ADVICE_ADVICE_H

#include "common/memory.h"
#include "logs/advice/rules.h"

struct advised_setting {
    int64_t runs; /* that call for it; 0 if it is not advised */
    double core_seconds;
    struct verdict verdict; /* of the costliest of them */
    char *log;              /* its name */
};

struct advice_section {
    char *program, *pattern;
    int64_t runs;
    double core_seconds, run_core_seconds, longest_seconds; /* on these files; in all */
    struct advised_setting settings[ADVICE_KINDS];
    char *striped_name; /* a file that ADVICE_STRIPES was judged by */
};

/* A program that loses time in fine-grained MPI-IO. */
struct advice_candidate {
    char *program, *sign;
    int64_t runs;
    double core_seconds, run_percent;
};

/* A folder whose new files should have so many stripes, whatever interface writes them. */
struct advice_folder {
    char *path, *evidence;
    int64_t stripes;
    bool is_mount;    /* as in logs whose names were made anonymous */
    bool is_disputed; /* other files in it call for one stripe, or these do and others for many */
};

/* The costliest come first in each list. */
struct advice {
    int64_t runs;
    int64_t named_groups, omitted_sections;
    bool synthetic;
    WEIR_ARRAY(struct advice_candidate) candidates;
    WEIR_ARRAY(struct advice_section) sections;
    WEIR_ARRAY(struct advice_folder) folders;
};

/* A failure stays in the database. */
void advice_gather(struct db *db, struct advice *advice);
void advice_release(struct advice *advice);

#endif
