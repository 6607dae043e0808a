/* An in-memory DuckDB, which no other module calls.
 *
 * The first failure sticks: later calls do nothing and give no rows, so a series of them needs one
 * check, db_check. One thread uses it at a time.
 */
#ifndef WEIR_LOGS_STORE_DB_H
#define WEIR_LOGS_STORE_DB_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <weir/error.h>

#define DB_FORMAT __attribute__((format(printf, 2, 3)))

enum column_type {
    COLUMN_NUMBER, /* int64_t; a negative one is NULL */
    COLUMN_REAL,   /* double; one that is not finite is NULL */
    COLUMN_TEXT,   /* char *, in UTF-8 */
    COLUMN_TIME,   /* int64_t seconds since 1970; a TIMESTAMP in UTC */
    COLUMN_FLAG    /* bool */
};

struct db;

/* What does not fit into memory goes into a new folder within `spill_parent`. */
struct db *db_open(int threads, const char *spill_parent);
void db_close(struct db *db);

int db_check(const struct db *db, struct weir_error *err);
/* The whole message of the failure, or NULL. */
const char *db_failure(const struct db *db);

void db_run(struct db *db, const char *format, ...) DB_FORMAT;

/* Fails, in the query's own words, if its syntax is wrong. */
void db_parse(struct db *db, const char *query);

/* Writes the rows of a query as a Parquet file, atomically and without a file lock. */
void db_save(struct db *db, const char *query, const char *path);

/* The same into a stream. `path` is for messages. */
void db_write(struct db *db, const char *query, FILE *stream, const char *path);

/* A string literal for SQL. The caller frees it. */
char *db_literal(const char *text);

/* Rows, streamed. Several queries may be under way. */
struct rows;

struct rows *db_query(struct db *db, const char *format, ...) DB_FORMAT;
/* After the last row it closes the rows, and gives false. */
bool rows_next(struct rows *rows);
/* To stop early. */
void rows_close(struct rows *rows);

int rows_width(struct rows *rows);
const char *rows_name(struct rows *rows, int column);
enum column_type rows_type(struct rows *rows, int column);

/* Of a BOOLEAN, INTEGER, BIGINT or TIMESTAMP column. NULL and any other type give -1. */
int64_t rows_number(const struct rows *rows, int column);
/* Of those, or of a DOUBLE column. NULL gives NaN. */
double rows_real(const struct rows *rows, int column);
/* Of a VARCHAR column. It lasts until the next row. */
char *rows_text(struct rows *rows, int column);

/* The first value of a query; NaN if there is none. */
double db_value(struct db *db, const char *format, ...) DB_FORMAT;

/* Adds rows to a table, value by value. They are there once it is closed. */
struct appender;

struct appender *db_append(struct db *db, const char *table);
void appender_put(struct appender *appender, enum column_type type, const void *value);
void appender_end_row(struct appender *appender);
void appender_close(struct appender *appender);

#endif
