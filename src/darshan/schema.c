/* Fields are stored in the order in which they are listed here. An older version is the same list
 * without the fields that came later; records.c knows the few exceptions. */
#include "darshan/schema.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "common/units.h"

/* Fields that are alike. Those named F_* are doubles. */
struct group {
    const char *names;
    enum darshan_rule rule;
    int since;
};

#define BINS(p)                                                                                    \
    p "0_100 " p "100_1K " p "1K_10K " p "10K_100K " p "100K_1M " p "1M_4M " p "4M_10M " p         \
      "10M_100M " p "100M_1G " p "1G_PLUS "
#define FOUR(a, b) a "1" b " " a "2" b " " a "3" b " " a "4" b " "
#define FIVE(p) p "1 " p "2 " p "3 " p "4 " p "5 "
#define SHAPE(n) "ACCESS" n "_ACCESS " FIVE("ACCESS" n "_LENGTH_D") FIVE("ACCESS" n "_STRIDE_D")
#define SHAPES SHAPE("1") SHAPE("2") SHAPE("3") SHAPE("4") FOUR("ACCESS", "_COUNT")
#define SIZES BINS("SIZE_READ_") BINS("SIZE_WRITE_")
#define WHOLE_SIZES BINS("SIZE_READ_AGG_") BINS("SIZE_WRITE_AGG_")
#define STRIDES FOUR("STRIDE", "_STRIDE") FOUR("STRIDE", "_COUNT")
#define ACCESSES FOUR("ACCESS", "_ACCESS") FOUR("ACCESS", "_COUNT")
#define BYTES "BYTES_READ BYTES_WRITTEN "
#define TOP_OFFSETS "MAX_BYTE_READ MAX_BYTE_WRITTEN "
#define LONGEST_SIZES "MAX_READ_TIME_SIZE MAX_WRITE_TIME_SIZE "
#define LONGEST_TIMES "F_MAX_READ_TIME F_MAX_WRITE_TIME "
#define RANKS "FASTEST_RANK FASTEST_RANK_BYTES SLOWEST_RANK SLOWEST_RANK_BYTES "
#define RANK_TIMES "F_FASTEST_RANK_TIME F_SLOWEST_RANK_TIME "
#define VARIANCES "F_VARIANCE_RANK_TIME F_VARIANCE_RANK_BYTES "
#define MPI_CALLS                                                                                  \
    "INDEP_OPENS COLL_OPENS INDEP_READS INDEP_WRITES COLL_READS COLL_WRITES SPLIT_READS "          \
    "SPLIT_WRITES NB_READS NB_WRITES SYNCS "
#define START(call) "F_" call "_START_TIMESTAMP "
#define END(call) "F_" call "_END_TIMESTAMP "

/* clang-format off */
#define TIMES(since)                                                                               \
    { START("OPEN") START("READ") START("WRITE"), RULE_EARLIEST, 1 },                              \
    { START("CLOSE"), RULE_EARLIEST, since },                                                      \
    { END("OPEN"), RULE_MAX, since },                                                              \
    { END("READ") END("WRITE") END("CLOSE"), RULE_MAX, 1 },                                        \
    { "F_READ_TIME F_WRITE_TIME F_META_TIME", RULE_SUM, 1 },                                       \
    { LONGEST_TIMES RANK_TIMES, RULE_GROUP, 1 }

static const struct group posix[] = {
    { "OPENS", RULE_COUNT, 1 },
    { "FILENOS DUPS", RULE_COUNT, 4 },
    { "READS WRITES SEEKS STATS MMAPS FSYNCS FDSYNCS", RULE_COUNT, 1 },
    { "RENAME_SOURCES RENAME_TARGETS", RULE_COUNT, 4 },
    { "RENAMED_FROM", RULE_ID, 4 },
    { "MODE", RULE_LAST, 1 },
    { BYTES, RULE_COUNT, 1 },
    { TOP_OFFSETS, RULE_MAX, 1 },
    { "CONSEC_READS CONSEC_WRITES SEQ_READS SEQ_WRITES RW_SWITCHES "
      "MEM_NOT_ALIGNED", RULE_COUNT, 1 },
    { "MEM_ALIGNMENT", RULE_LAST, 1 },
    { "FILE_NOT_ALIGNED", RULE_COUNT, 1 },
    { "FILE_ALIGNMENT", RULE_LAST, 1 },
    { LONGEST_SIZES, RULE_GROUP, 1 },
    { SIZES, RULE_COUNT, 1 },
    { STRIDES ACCESSES RANKS, RULE_GROUP, 1 },
    TIMES(3),
    { VARIANCES, RULE_ZERO, 1 },
    { 0 },
};

static const struct group mpiio[] = {
    { MPI_CALLS "HINTS VIEWS", RULE_SUM, 1 },
    { "MODE", RULE_LAST, 1 },
    { BYTES "RW_SWITCHES", RULE_SUM, 1 },
    { LONGEST_SIZES, RULE_GROUP, 1 },
    { WHOLE_SIZES, RULE_SUM, 1 },
    { ACCESSES RANKS, RULE_GROUP, 1 },
    TIMES(3),
    { VARIANCES, RULE_ZERO, 1 },
    { 0 },
};

static const struct group stdio[] = {
    { "OPENS", RULE_SUM, 1 },
    { "FDOPENS", RULE_SUM, 2 },
    { "READS WRITES SEEKS FLUSHES BYTES_WRITTEN BYTES_READ", RULE_SUM, 1 },
    { TOP_OFFSETS, RULE_MAX, 1 },
    { RANKS, RULE_GROUP, 1 },
    { "F_META_TIME F_WRITE_TIME F_READ_TIME", RULE_SUM, 1 },
    { START("OPEN") START("CLOSE") START("WRITE") START("READ"), RULE_EARLIEST, 1 },
    { END("OPEN") END("CLOSE") END("WRITE") END("READ"), RULE_MAX, 1 },
    { RANK_TIMES, RULE_GROUP, 1 },
    { VARIANCES, RULE_ZERO, 1 },
    { 0 },
};

static const struct group h5f[] = {
    { "OPENS", .since = 1 },
    { "FLUSHES USE_MPIIO", .since = 3 },
    { START("OPEN"), .since = 1 },
    { START("CLOSE") END("OPEN"), .since = 2 },
    { END("CLOSE"), .since = 1 },
    { "F_META_TIME", .since = 3 },
    { 0 },
};

static const struct group h5d[] = {
    { "OPENS READS WRITES FLUSHES " BYTES "RW_SWITCHES REGULAR_HYPERSLAB_SELECTS "
      "IRREGULAR_HYPERSLAB_SELECTS POINT_SELECTS " LONGEST_SIZES WHOLE_SIZES SHAPES
      "DATASPACE_NDIMS DATASPACE_NPOINTS DATATYPE_SIZE " FIVE("CHUNK_SIZE_D")
      "USE_MPIIO_COLLECTIVE USE_DEPRECATED " RANKS, .since = 1 },
    TIMES(1),
    { VARIANCES, .since = 1 },
    { "FILE_REC_ID", RULE_ID, 2 },
    { 0 },
};

static const struct group pnetcdf_file[] = {
    { "CREATES", .since = 3 },
    { "OPENS", .since = 1 },
    { "REDEFS INDEP_WAITS COLL_WAITS SYNCS " BYTES "WAIT_FAILURES", .since = 3 },
    { START("OPEN"), .since = 1 },
    { START("CLOSE"), .since = 2 },
    { START("WAIT"), .since = 3 },
    { END("OPEN"), .since = 2 },
    { END("CLOSE"), .since = 1 },
    { END("WAIT") "F_META_TIME F_WAIT_TIME", .since = 3 },
    { 0 },
};

#define FORMS(p) p "_VAR " p "_VAR1 " p "_VARA " p "_VARS " p "_VARM " p "_VARN "

static const struct group pnetcdf_var[] = {
    { "OPENS INDEP_READS INDEP_WRITES COLL_READS COLL_WRITES NB_READS NB_WRITES " BYTES
      "RW_SWITCHES " FORMS("PUT") "PUT_VARD " FORMS("GET") "GET_VARD " FORMS("IPUT") FORMS("IGET")
      FORMS("BPUT") LONGEST_SIZES WHOLE_SIZES SHAPES "NDIMS NPOINTS DATATYPE_SIZE IS_RECORD_VAR "
      RANKS, .since = 1 },
    TIMES(1),
    { VARIANCES, .since = 1 },
    { "FILE_REC_ID", RULE_ID, 1 },
    { 0 },
};

static const struct group bgq[] = {
    { "CSJOBID NNODES RANKSPERNODE DDRPERNODE INODES ANODES BNODES CNODES DNODES ENODES "
      "TORUSENABLED F_TIMESTAMP", .since = 1 },
    { 0 },
};

static const struct group dfs[] = {
    { "OPENS GLOBAL_OPENS LOOKUPS DUPS READS READXS WRITES WRITEXS NB_READS NB_WRITES GET_SIZES "
      "PUNCHES REMOVES STATS " BYTES "RW_SWITCHES", RULE_COUNT, 1 },
    { LONGEST_SIZES, RULE_GROUP, 1 },
    { SIZES, RULE_COUNT, 1 },
    { ACCESSES, RULE_GROUP, 1 },
    { "CHUNK_SIZE", RULE_LAST, 1 },
    { RANKS, RULE_GROUP, 1 },
    TIMES(1),
    { 0 },
};

static const struct group daos[] = {
    { "OBJ_OPENS OBJ_FETCHES OBJ_UPDATES OBJ_PUNCHES OBJ_DKEY_PUNCHES OBJ_AKEY_PUNCHES "
      "OBJ_DKEY_LISTS OBJ_AKEY_LISTS OBJ_RECX_LISTS ARRAY_OPENS ARRAY_READS ARRAY_WRITES "
      "ARRAY_GET_SIZES ARRAY_SET_SIZES ARRAY_STATS ARRAY_PUNCHES ARRAY_DESTROYS KV_OPENS KV_GETS "
      "KV_PUTS KV_REMOVES KV_LISTS KV_DESTROYS", RULE_COUNT, 1 },
    { "NB_OPS", RULE_ZERO, 1 },
    { BYTES "RW_SWITCHES", RULE_COUNT, 1 },
    { LONGEST_SIZES, RULE_GROUP, 1 },
    { SIZES, RULE_COUNT, 1 },
    { ACCESSES, RULE_GROUP, 1 },
    { "OBJ_OTYPE ARRAY_CELL_SIZE ARRAY_CHUNK_SIZE", RULE_LAST, 1 },
    { RANKS, RULE_GROUP, 1 },
    TIMES(1),
    { 0 },
};

#define COMBINERS(p)                                                                               \
    p "NAMED " p "DUP " p "CONTIGUOUS " p "VECTOR " p "HVECTOR_INTEGER " p "HVECTOR " p "INDEXED " \
    p "HINDEXED_INTEGER " p "HINDEXED " p "INDEXED_BLOCK " p "STRUCT_INTEGER " p "STRUCT "         \
    p "SUBARRAY " p "DARRAY " p "F90_REAL " p "F90_COMPLEX " p "F90_INTEGER " p "RESIZED "

/* Here a version is the log's, times 100. */
static const struct group legacy[] = {
    { MPI_CALLS "POSIX_READS POSIX_WRITES POSIX_OPENS POSIX_SEEKS POSIX_STATS POSIX_MMAPS "
      "POSIX_FREADS POSIX_FWRITES POSIX_FOPENS POSIX_FSEEKS POSIX_FSYNCS "
      "POSIX_FDSYNCS", RULE_SUM, 1 },
    { "INDEP_NC_OPENS COLL_NC_OPENS HDF5_OPENS", RULE_SUM, 122 },
    { COMBINERS("COMBINER_") "HINTS VIEWS", RULE_SUM, 1 },
    { "MODE", RULE_LAST, 1 },
    { BYTES, RULE_SUM, 1 },
    { TOP_OFFSETS, RULE_MAX, 1 },
    { "CONSEC_READS CONSEC_WRITES SEQ_READS SEQ_WRITES RW_SWITCHES MEM_NOT_ALIGNED", RULE_SUM, 1 },
    { "MEM_ALIGNMENT", RULE_LAST, 1 },
    { "FILE_NOT_ALIGNED", RULE_SUM, 1 },
    { "FILE_ALIGNMENT", RULE_LAST, 1 },
    { LONGEST_SIZES, RULE_ZERO, 122 },
    { SIZES WHOLE_SIZES BINS("EXTENT_READ_") BINS("EXTENT_WRITE_"), RULE_SUM, 1 },
    { STRIDES ACCESSES, RULE_GROUP, 1 },
    { "DEVICE", RULE_LAST, 123 },
    { "SIZE_AT_OPEN", RULE_GROUP, 123 },
    { RANKS, RULE_ZERO, 200 },
    { "F_OPEN_TIMESTAMP " START("READ") START("WRITE"), RULE_EARLIEST, 1 },
    { "F_CLOSE_TIMESTAMP " END("READ") END("WRITE"), RULE_MAX, 1 },
    { "F_POSIX_READ_TIME F_POSIX_WRITE_TIME F_POSIX_META_TIME F_MPI_META_TIME F_MPI_READ_TIME "
      "F_MPI_WRITE_TIME", RULE_SUM, 1 },
    { LONGEST_TIMES, RULE_ZERO, 122 },
    { RANK_TIMES VARIANCES, RULE_ZERO, 200 },
    { 0 },
};
/* clang-format on */

static const struct description {
    const char *name, *prefix;
    int newest;
    bool has_totals;
    const struct group *groups;
} descriptions[DARSHAN_MODULES + 1] = {
    [DARSHAN_POSIX] = { "POSIX", "POSIX_", 4, true, posix },
    [DARSHAN_MPIIO] = { "MPI-IO", "MPIIO_", 3, true, mpiio },
    [DARSHAN_H5F] = { "H5F", "H5F_", 3, false, h5f },
    [DARSHAN_H5D] = { "H5D", "H5D_", 2, false, h5d },
    [DARSHAN_PNETCDF_FILE] = { "PNETCDF_FILE", "PNETCDF_FILE_", 3, false, pnetcdf_file },
    [DARSHAN_PNETCDF_VAR] = { "PNETCDF_VAR", "PNETCDF_VAR_", 1, false, pnetcdf_var },
    [DARSHAN_BGQ] = { "BG/Q", "BGQ_", 2, false, bgq },
    [DARSHAN_LUSTRE] = { "LUSTRE", "LUSTRE_", .newest = 2 },
    [DARSHAN_STDIO] = { "STDIO", "STDIO_", 2, true, stdio },
    [DARSHAN_DXT_POSIX] = { "DXT_POSIX", "X_POSIX", .newest = 2 },
    [DARSHAN_DXT_MPIIO] = { "DXT_MPIIO", "X_MPIIO", .newest = 3 },
    [DARSHAN_MDHIM] = { .name = "MDHIM" },
    [DARSHAN_APXC] = { .name = "APXC" },
    [DARSHAN_APMPI] = { .name = "APMPI" },
    [DARSHAN_HEATMAP] = { "HEATMAP", "HEATMAP_", .newest = 1 },
    [DARSHAN_DFS] = { "DFS", "DFS_", 1, true, dfs },
    [DARSHAN_DAOS] = { "DAOS", "DAOS_", 1, true, daos },
    [DARSHAN_LEGACY] = { "CP", "CP_", 206, true, legacy },
};

static struct darshan_module modules[DARSHAN_MODULES + 1];

int darshan_field_index(const struct darshan_module *module, const char *name)
{
    for (int i = 0; i < module->field_count; i++)
        if (strcmp(module->fields[i].name, name) == 0)
            return i;
    return -1;
}

int darshan_bin_of(int64_t call_bytes)
{
    static const int64_t limits[DARSHAN_BINS] = {
        100, KIB, 10 * KIB, 100 * KIB, MIB, 4 * MIB, 10 * MIB, 100 * MIB, GIB, INT64_MAX
    };
    int bin = 0;

    while (call_bytes > limits[bin])
        bin++;
    return bin;
}

static struct darshan_roles find_roles(const struct darshan_module *module)
{
#define AT(name) darshan_field_index(module, name)
    return (struct darshan_roles){
        .bytes = { AT("BYTES_READ"), AT("BYTES_WRITTEN") },
        .calls = { AT("READS"), AT("WRITES") },
        .sequential = { AT("SEQ_READS"), AT("SEQ_WRITES") },
        .bins = { AT("SIZE_READ_0_100"), AT("SIZE_WRITE_0_100") },
        .top_offset = { AT("MAX_BYTE_READ"), AT("MAX_BYTE_WRITTEN") },
        .time = { AT("F_READ_TIME"), AT("F_WRITE_TIME") },
        .longest_time = { AT("F_MAX_READ_TIME"), AT("F_MAX_WRITE_TIME") },
        .longest_size = { AT("MAX_READ_TIME_SIZE"), AT("MAX_WRITE_TIME_SIZE") },
        .meta_time = AT("F_META_TIME"),
        .strides = AT("STRIDE1_STRIDE"),
        .accesses = AT("ACCESS1_ACCESS"),
        .fastest_rank = AT("FASTEST_RANK"),
        .slowest_rank = AT("SLOWEST_RANK"),
        .fastest_time = AT("F_FASTEST_RANK_TIME"),
        .slowest_time = AT("F_SLOWEST_RANK_TIME"),
    };
#undef AT
}

static void add_fields(struct darshan_module *module, const struct group *group)
{
    for (const char *name = group->names; *name; name += strspn(name, " ")) {
        struct darshan_field *field = &module->fields[module->field_count++];
        int length = (int)strcspn(name, " ");

        *field = (struct darshan_field){ "", group->rule, group->since, !strncmp(name, "F_", 2) };
        snprintf(field->name, sizeof(field->name), "%.*s", length, name);
        name += length;
    }
}

static void build_modules(void)
{
    for (int id = 0; id <= DARSHAN_MODULES; id++) {
        const struct description *from = &descriptions[id];
        struct darshan_module *module = &modules[id];

        module->name = from->name;
        module->prefix = from->prefix;
        module->newest = from->newest;
        module->has_totals = from->has_totals;
        for (const struct group *group = from->groups; group && group->names; group++)
            add_fields(module, group);
        module->roles = find_roles(module);
    }
}

const struct darshan_module *darshan_module(enum darshan_module_id id)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, build_modules);
    return &modules[id];
}
