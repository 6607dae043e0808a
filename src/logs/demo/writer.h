/* Writing a log of version 3.41, marked as synthetic. */
#ifndef WEIR_LOGS_DEMO_WRITER_H
#define WEIR_LOGS_DEMO_WRITER_H

#include "darshan/bytes.h"

struct written_job {
    const char *exe;
    int64_t uid, jobid, nprocs, start, end;
};

struct writer;

struct writer *writer_create(void);
void writer_destroy(struct writer *writer);

/* A POSIX record. With a `target` of 0 or more, the file has one stripe, there. */
void writer_add_file(struct writer *writer, const char *path, struct darshan_record *record,
                     int64_t target);

/* The MPI-IO record of a file that is also added by writer_add_file. */
void writer_add_mpiio(struct writer *writer, const char *path, const struct darshan_record *record);

/* The log of the files added since the last. It lasts until the next. */
struct darshan_bytes writer_finish(struct writer *writer, const struct written_job *job);

#endif
