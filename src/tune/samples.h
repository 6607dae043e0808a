/* Labelled samples in CSV files, and their division into runs. */
#ifndef WEIR_TUNE_SAMPLES_H
#define WEIR_TUNE_SAMPLES_H

#include <stdio.h>

#include "tune/policy/recorder.h"

/* The first column's name is the magic and the version, so that the file is plain CSV. */
#define SAMPLES_MAGIC "weir_tune_run_v"
#define SAMPLES_VERSION "1"

enum sample_column {
    COLUMN_RUN,
    COLUMN_WORKLOAD,
    COLUMN_WAY,
    COLUMN_FEATURES,
    COLUMN_RATIO = COLUMN_FEATURES + FEATURES,
    COLUMNS
};

const char *samples_column_name(int column);

struct sample_file {
    FILE *stream;
    const char *path;
    int64_t written;
    int error;
};

/* Adds to the file, if there is one. */
int samples_open(struct sample_file *file, const char *path, struct weir_error *err);

/* A run's samples are alike, so they are held out together. Its name is `collection-number`. */
void samples_put(struct sample_file *file, const char *collection, int64_t number,
                 const char *workload, const struct sample *sample);

/* Fails if any sample was lost. Accepts a file that was never opened. */
int samples_close(struct sample_file *file, struct weir_error *err);

struct labelled {
    struct features features;
    bool gained, held_out;
    bool artificial; /* its run is called simulated or emulated */
};

typedef WEIR_ARRAY(struct labelled) sample_list;

/* Every fifth run of a collection is held out. That depends on its name alone, so no model has
 * learnt from a run that another is judged on. */
int samples_load(sample_list *samples, const char *path, struct weir_error *err);

/* How many do not come from real hardware. */
int64_t samples_count_artificial(const sample_list *samples);

#endif
