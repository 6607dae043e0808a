#include "logs/dump/dump.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/fail.h"
#include "logs/dump/lines.h"
#include "logs/read/unpack.h"

static void put_preamble(struct darshan_log *log)
{
    static const char *const methods[] = { "ZLIB", "BZIP2", "NONE" };

    printf("# darshan log version: %s\n# compression method: %s\n", log->job.version,
           methods[log->compression]);
    lines_put_job(&log->job, 4);
    /* darshan-parser gives the size of its own header, whatever the log's. */
    printf("\n# log file regions\n" RULE "# header: 1328 bytes (uncompressed)\n"
           "# job data: %" PRId64 " bytes (compressed)\n"
           "# record table: %" PRIu64 " bytes (compressed)\n",
           log->job_bytes, log->names.size);
    for (int id = 0; id < DARSHAN_MODULES; id++)
        if (log->modules[id].size > 0 || log->modules[id].partial)
            printf("# %s module: %" PRIu64 " bytes (compressed), ver=%" PRIu32 "\n",
                   darshan_module(id)->name, log->modules[id].size, log->modules[id].version);
    printf("\n# mounted file systems (mount point and fs type)\n" RULE);
    for (int i = 0; i < log->job.mount_count; i++)
        printf("# mount entry:\t%s\t%s\n", log->job.mounts[i].point, log->job.mounts[i].type);
}

static void load_names(struct named_log *named)
{
    struct darshan_name name;

    darshan_start_names(&named->log);
    while (darshan_names_next(&named->log, &name)) {
        int64_t at = weir_index_add(&named->index, name.id);
        char **text = at == named->names.count ? weir_push(&named->names) : &named->names.at[at];

        if (*text && **text)
            continue;
        free(*text);
        *text = lines_defuse(weir_need(strndup(name.text, name.length)));
    }
}

static bool is_trace(enum darshan_module_id id)
{
    return id == DARSHAN_DXT_POSIX || id == DARSHAN_DXT_MPIIO;
}

static bool is_wanted(enum darshan_module_id id, unsigned parts)
{
    if (is_trace(id))
        return parts & DUMP_DXT;
    return darshan_module(id)->has_totals ? parts & ~DUMP_DXT
                                          : parts & DUMP_BASE && darshan_module(id)->newest > 0;
}

static void put_module(const struct named_log *named, enum darshan_module_id id, unsigned parts)
{
    const char *name = darshan_module(id)->name;
    const char *stars = "*******************************************************";

    stars += is_trace(id) ? 4 : 0;
    printf("\n# %s\n# %s module data\n# %s\n", stars, name, stars);
    if (named->log.modules[id].partial)
        printf("\n# *WARNING*: The %s module contains incomplete data!\n", name);
    if (parts & DUMP_BASE && !is_trace(id))
        printf("\n#<module>\t<rank>\t<record id>\t<counter>\t<value>\t<file name>\t<mount pt>"
               "\t<fs type>\n");
    if (is_trace(id))
        dump_traces(named, id);
    else if (id == DARSHAN_LUSTRE)
        dump_layouts(named);
    else if (id == DARSHAN_HEATMAP)
        dump_heatmaps(named);
    else
        dump_records(named, id, parts);
}

static int note_damage(const struct darshan_log *log, const char *part, int rc,
                       struct weir_error *err)
{
    const char *damage = region_damage(log->region);

    return rc == 0 && damage ? weir_fail(err, -EBADMSG, "%s: %s", part, damage) : rc;
}

static int put_regions(struct named_log *named, unsigned parts, struct weir_error *err)
{
    const struct darshan_log *log = &named->log;
    bool empty = true;

    load_names(named);
    int rc = note_damage(log, "the file names", 0, err);

    for (int id = 0; id < DARSHAN_MODULES; id++) {
        if (log->modules[id].size == 0 && !log->modules[id].partial)
            continue;
        empty = false;
        if (is_wanted(id, parts)) {
            put_module(named, id, parts);
            rc = note_damage(log, darshan_module(id)->name, rc, err);
        }
    }
    if (empty && parts != DUMP_DXT)
        printf("\n# no module data available.\n");
    return rc;
}

static int dump_binary(struct darshan_bytes bytes, unsigned parts, struct weir_error *err)
{
    struct named_log *named = weir_new(struct named_log, 1);
    struct region *region = region_create();
    int rc = darshan_open(&named->log, bytes, region, err);

    if (rc == 0) {
        put_preamble(&named->log);
        rc = put_regions(named, parts, err);
    }
    WEIR_EACH (name, &named->names)
        free(*name);
    free(named->names.at);
    free(named->index.slots);
    free(named);
    region_destroy(region);
    return rc;
}

struct dumping {
    unsigned parts;
    int rc;
    struct weir_error *err;
};

static bool dump_input(void *context, const struct input *input)
{
    struct dumping *dumping = context;
    struct weir_error cause;
    int rc;

    if (input->form == DARSHAN_FORM_BINARY)
        rc = dump_binary(input->bytes, dumping->parts, &cause);
    else if (input->form == DARSHAN_FORM_LEGACY)
        rc = dump_legacy(input->bytes, dumping->parts, &cause);
    else
        rc = weir_fail(&cause, -EINVAL, "%s",
                       input->form == DARSHAN_FORM_TEXT ? "it is darshan-parser's text already"
                       : input->form == DARSHAN_FORM_UNFINISHED
                           ? "an unfinished log (.darshan_partial): it has no header"
                           : "it is no Darshan log");
    if ((rc < 0 || input->damage) && dumping->rc == 0)
        dumping->rc = weir_fail(dumping->err, -EBADMSG, "%.200s: %s", input->path,
                                input->damage ? input->damage : cause.text);
    return !ferror(stdout);
}

int dump_log(const char *path, unsigned parts, struct weir_error *err)
{
    struct dumping dumping = { parts, 0, err };
    int rc = unpack_file(path, parts & DUMP_DXT, dump_input, &dumping);

    return rc < 0 ? weir_fail_errno(err, rc, path, "read") : dumping.rc;
}
