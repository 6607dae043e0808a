/* Usage: keep_columns PARQUET MODEL. Rewrites PARQUET with only the columns that MODEL has. */
#include <stdio.h>
#include <stdlib.h>

#include "logs/store/db.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;

    struct db *db = db_open(1, ".");
    char *parquet = db_literal(argv[1]), *model = db_literal(argv[2]);
    struct weir_error err;

    db_run(db, "CREATE TABLE kept AS FROM %s", parquet);
    for (struct rows *extra = db_query(db,
                                       "SELECT name FROM parquet_schema(%s) EXCEPT "
                                       "SELECT name FROM parquet_schema(%s)",
                                       parquet, model);
         rows_next(extra);)
        db_run(db, "ALTER TABLE kept DROP %s", rows_text(extra, 0));
    db_save(db, "FROM kept", argv[1]);

    int rc = db_check(db, &err);

    if (rc < 0)
        fprintf(stderr, "%s\n", err.text);
    free(model);
    free(parquet);
    db_close(db);
    return rc < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
