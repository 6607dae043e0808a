#include "logs/store/db.h"

#include <duckdb.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/replace.h"

#define MICROSECONDS 1000000

struct db {
    duckdb_database database;
    duckdb_connection connection;
    char *failure;
};

static void fail(struct db *db, const char *message)
{
    if (!db->failure)
        db->failure = weir_copy(message ? message : "DuckDB failed and gave no reason");
}

#define FORMATTED(format)                                                                          \
    __extension__({                                                                                \
        va_list arguments;                                                                         \
        char *text;                                                                                \
        va_start(arguments, format);                                                               \
        int length = vasprintf(&text, format, arguments);                                          \
        va_end(arguments);                                                                         \
        (char *)weir_need(length < 0 ? NULL : text);                                               \
    })

struct db *db_open(int threads, const char *spill_parent)
{
    struct db *db = weir_new(struct db, 1);
    unsigned long long token = 0;
    duckdb_config config;
    char *message = NULL;

    weir_need(getrandom(&token, sizeof(token), 0) > 0 ? db : NULL);
    char *count = weir_print("%d", threads);
    char *spill = weir_print("%s/weir-%llx", spill_parent, token);
    /* Left alone, it takes most of the machine and downloads extensions. */
    const char *const settings[][2] = {
        { "threads", count },
        { "memory_limit", "768MB" },
        { "temp_directory", spill },
        { "autoinstall_known_extensions", "false" },
        { "autoload_known_extensions", "false" },
    };

    weir_need(duckdb_create_config(&config) == DuckDBSuccess ? config : NULL);
    for (int i = 0; i < WEIR_COUNT_OF(settings); i++)
        if (duckdb_set_config(config, settings[i][0], settings[i][1]) != DuckDBSuccess)
            fail(db, "this DuckDB lacks a setting that Weir needs");
    if (duckdb_open_ext(NULL, &db->database, config, &message) != DuckDBSuccess ||
        duckdb_connect(db->database, &db->connection) != DuckDBSuccess)
        fail(db, message);
    duckdb_free(message);
    duckdb_destroy_config(&config);
    free(count);
    free(spill);
    return db;
}

void db_close(struct db *db)
{
    if (!db)
        return;
    duckdb_disconnect(&db->connection);
    duckdb_close(&db->database);
    free(db->failure);
    free(db);
}

int db_check(const struct db *db, struct weir_error *err)
{
    if (!db->failure)
        return 0;
    if (strstr(db->failure, "Out of Memory"))
        return weir_fail(err, -ENOMEM,
                         "the database is out of memory; raise the limit (see ulimit -a, or the "
                         "job's), lower --jobs, or select fewer runs");
    int length = (int)strcspn(db->failure, "\n");
    const char *hint = db->failure + length + (db->failure[length] != '\0');

    /* DuckDB's second line may offer the nearest names. */
    if (strncmp(hint, "Did you mean", 12) == 0 || strncmp(hint, "Candidate bindings", 18) == 0)
        return weir_fail(err, -EIO, "%.*s %.*s", length, db->failure, (int)strcspn(hint, "\n"),
                         hint);
    return weir_fail(err, -EIO, "%.*s", length, db->failure);
}

const char *db_failure(const struct db *db)
{
    return db->failure;
}

void db_run(struct db *db, const char *format, ...)
{
    char *sql = FORMATTED(format);
    duckdb_result result = { 0 };

    if (!db->failure && duckdb_query(db->connection, sql, &result) != DuckDBSuccess)
        fail(db, duckdb_result_error(&result));
    duckdb_destroy_result(&result);
    free(sql);
}

void db_parse(struct db *db, const char *query)
{
    duckdb_extracted_statements statements = NULL;

    if (!db->failure && duckdb_extract_statements(db->connection, query, &statements) == 0)
        fail(db, *query ? duckdb_extract_statements_error(statements) : "the query is empty");
    duckdb_destroy_extracted(&statements);
}

struct drain {
    int fd, error;
    FILE *stream;
};

static void *drain_pipe(void *context)
{
    struct drain *drain = context;
    char buffer[65536];
    ssize_t size;

    while ((size = read(drain->fd, buffer, sizeof(buffer))) > 0)
        if (fwrite(buffer, 1, size, drain->stream) < (size_t)size && !drain->error)
            drain->error = errno;
    return NULL;
}

/* DuckDB locks every file that it writes, which fails on many mounts, but it locks no pipe. */
static int copy_through_pipe(struct db *db, const char *query, FILE *stream)
{
    pthread_t thread;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    struct drain drain = { ends[0], 0, stream };
    int rc = -pthread_create(&thread, NULL, drain_pipe, &drain);

    if (rc == 0)
        db_run(db,
               "COPY (%s) TO '/proc/self/fd/%d' (FORMAT parquet, COMPRESSION zstd, "
               "ROW_GROUP_SIZE 32768, USE_TMP_FILE false)",
               query, ends[1]);
    close(ends[1]);
    if (rc == 0)
        pthread_join(thread, NULL);
    close(ends[0]);
    return rc < 0 ? rc : -drain.error;
}

void db_write(struct db *db, const char *query, FILE *stream, const char *path)
{
    struct weir_error err;
    int rc = copy_through_pipe(db, query, stream);

    if (rc < 0) {
        weir_fail_errno(&err, rc, path, "write");
        fail(db, err.text);
    }
}

void db_save(struct db *db, const char *query, const char *path)
{
    struct weir_replacement replacement;
    struct weir_error err;

    if (db->failure)
        return;
    int rc = weir_replace_begin(&replacement, path, &err);

    if (rc == 0) {
        db_write(db, query, replacement.stream, path);
        if (db->failure)
            weir_replace_abandon(&replacement);
        else
            rc = weir_replace_commit(&replacement, true, &err);
    }
    if (rc < 0)
        fail(db, err.text);
}

char *db_literal(const char *text)
{
    char *literal = weir_new(char, 2 * strlen(text) + 2), *end = literal;

    *end++ = '\'';
    for (; *text; *end++ = *text++)
        if (*text == '\'')
            *end++ = '\'';
    *end = '\'';
    return literal;
}

struct vector {
    duckdb_type type;
    void *values;
    uint64_t *validity;
    char *text;
    int64_t text_capacity;
};

struct rows {
    struct db *db;
    duckdb_connection connection;
    duckdb_prepared_statement statement;
    duckdb_result result;
    duckdb_data_chunk chunk;
    idx_t row, row_count;
    int width;
    struct vector *vectors;
};

static struct rows *start_query(struct db *db, char *sql)
{
    struct rows *rows = weir_new(struct rows, 1);

    rows->db = db;
    if (!db->failure) {
        if (duckdb_connect(db->database, &rows->connection) != DuckDBSuccess ||
            duckdb_prepare(rows->connection, sql, &rows->statement) != DuckDBSuccess)
            fail(db, duckdb_prepare_error(rows->statement));
        else if (duckdb_execute_prepared_streaming(rows->statement, &rows->result) != DuckDBSuccess)
            fail(db, duckdb_result_error(&rows->result));
        else
            rows->width = (int)duckdb_column_count(&rows->result);
    }
    rows->vectors = weir_new(struct vector, rows->width);
    for (int i = 0; i < rows->width; i++)
        rows->vectors[i].type = duckdb_column_type(&rows->result, i);
    free(sql);
    return rows;
}

struct rows *db_query(struct db *db, const char *format, ...)
{
    return start_query(db, FORMATTED(format));
}

void rows_close(struct rows *rows)
{
    for (int i = 0; i < rows->width; i++)
        free(rows->vectors[i].text);
    duckdb_destroy_data_chunk(&rows->chunk);
    duckdb_destroy_result(&rows->result);
    duckdb_destroy_prepare(&rows->statement);
    duckdb_disconnect(&rows->connection);
    free(rows->vectors);
    free(rows);
}

bool rows_next(struct rows *rows)
{
    if (++rows->row < rows->row_count)
        return true;
    duckdb_destroy_data_chunk(&rows->chunk);
    if (!rows->db->failure)
        rows->chunk = duckdb_stream_fetch_chunk(rows->result);
    if (!rows->chunk || !(rows->row_count = duckdb_data_chunk_get_size(rows->chunk))) {
        if (!rows->db->failure && duckdb_result_error(&rows->result))
            fail(rows->db, duckdb_result_error(&rows->result));
        rows_close(rows);
        return false;
    }
    rows->row = 0;
    for (int i = 0; i < rows->width; i++) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(rows->chunk, i);

        rows->vectors[i].values = duckdb_vector_get_data(vector);
        rows->vectors[i].validity = duckdb_vector_get_validity(vector);
    }
    return true;
}

int rows_width(struct rows *rows)
{
    return rows->width;
}

const char *rows_name(struct rows *rows, int column)
{
    return duckdb_column_name(&rows->result, column);
}

enum column_type rows_type(struct rows *rows, int column)
{
    duckdb_type type = rows->vectors[column].type;

    if (type == DUCKDB_TYPE_BOOLEAN)
        return COLUMN_FLAG;
    if (type == DUCKDB_TYPE_FLOAT || type == DUCKDB_TYPE_DOUBLE || type == DUCKDB_TYPE_DECIMAL)
        return COLUMN_REAL;
    if ((type >= DUCKDB_TYPE_TINYINT && type <= DUCKDB_TYPE_UBIGINT) || type == DUCKDB_TYPE_HUGEINT)
        return COLUMN_NUMBER;
    return type == DUCKDB_TYPE_TIMESTAMP ? COLUMN_TIME : COLUMN_TEXT;
}

static bool is_null(const struct rows *rows, int column)
{
    const uint64_t *validity = rows->vectors[column].validity;

    return validity && !(validity[rows->row / 64] >> rows->row % 64 & 1);
}

int64_t rows_number(const struct rows *rows, int column)
{
    const struct vector *vector = &rows->vectors[column];

    switch (is_null(rows, column) ? DUCKDB_TYPE_INVALID : vector->type) {
    case DUCKDB_TYPE_BOOLEAN:
        return ((const bool *)vector->values)[rows->row];
    case DUCKDB_TYPE_INTEGER:
        return ((const int32_t *)vector->values)[rows->row];
    case DUCKDB_TYPE_BIGINT:
        return ((const int64_t *)vector->values)[rows->row];
    case DUCKDB_TYPE_TIMESTAMP:
        return ((const int64_t *)vector->values)[rows->row] / MICROSECONDS;
    default:
        return -1;
    }
}

double rows_real(const struct rows *rows, int column)
{
    const struct vector *vector = &rows->vectors[column];

    if (is_null(rows, column))
        return NAN;
    return vector->type == DUCKDB_TYPE_DOUBLE ? ((const double *)vector->values)[rows->row]
                                              : (double)rows_number(rows, column);
}

char *rows_text(struct rows *rows, int column)
{
    struct vector *vector = &rows->vectors[column];

    if (is_null(rows, column) || vector->type != DUCKDB_TYPE_VARCHAR)
        return NULL;
    const duckdb_string_t *string = (const duckdb_string_t *)vector->values + rows->row;
    uint32_t length = string->value.inlined.length;

    vector->text = weir_grow(vector->text, &vector->text_capacity, (int64_t)length + 1, 1);
    *(char *)mempcpy(vector->text,
                     length <= sizeof(string->value.inlined.inlined) ? string->value.inlined.inlined
                                                                     : string->value.pointer.ptr,
                     length) = '\0';
    return vector->text;
}

double db_value(struct db *db, const char *format, ...)
{
    struct rows *rows = start_query(db, FORMATTED(format));

    if (!rows_next(rows))
        return NAN;
    double value = rows_real(rows, 0);

    rows_close(rows);
    return value;
}

struct appender {
    struct db *db;
    duckdb_appender handle;
};

struct appender *db_append(struct db *db, const char *table)
{
    struct appender *appender = weir_new(struct appender, 1);

    appender->db = db;
    if (!db->failure &&
        duckdb_appender_create(db->connection, NULL, table, &appender->handle) != DuckDBSuccess)
        fail(db, duckdb_appender_error(appender->handle));
    return appender;
}

static duckdb_state append(duckdb_appender handle, enum column_type type, const void *value)
{
    if (type == COLUMN_FLAG)
        return duckdb_append_bool(handle, *(const bool *)value);
    if (type == COLUMN_REAL && isfinite(*(const double *)value))
        return duckdb_append_double(handle, *(const double *)value);
    if (type == COLUMN_TEXT && *(char *const *)value)
        return duckdb_append_varchar(handle, *(char *const *)value);
    if (type == COLUMN_NUMBER && *(const int64_t *)value >= 0)
        return duckdb_append_int64(handle, *(const int64_t *)value);
    if (type == COLUMN_TIME && *(const int64_t *)value >= 0)
        return duckdb_append_timestamp(
            handle, (duckdb_timestamp){ *(const int64_t *)value * MICROSECONDS });
    return duckdb_append_null(handle);
}

void appender_put(struct appender *appender, enum column_type type, const void *value)
{
    if (!appender->db->failure && append(appender->handle, type, value) != DuckDBSuccess)
        fail(appender->db, duckdb_appender_error(appender->handle));
}

void appender_end_row(struct appender *appender)
{
    if (!appender->db->failure && duckdb_appender_end_row(appender->handle) != DuckDBSuccess)
        fail(appender->db, duckdb_appender_error(appender->handle));
}

void appender_close(struct appender *appender)
{
    if (!appender->db->failure && duckdb_appender_flush(appender->handle) != DuckDBSuccess)
        fail(appender->db, duckdb_appender_error(appender->handle));
    duckdb_appender_destroy(&appender->handle);
    free(appender);
}
