/* Strided and listed file access without MPI: write one column of a matrix, then pick from it.
 *
 *     cc access.c $(pkg-config --cflags --libs weir-access) -o access
 *     ./access matrix.bin
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <weir/access.h>

enum {
    ROWS = 4096,
    COLUMNS = 16,
    COLUMN = 3,
    PICKS = 3,
};

static struct weir_piece element_in(int64_t row)
{
    const int64_t size_bytes = sizeof(double);

    return (struct weir_piece){ (row * COLUMNS + COLUMN) * size_bytes, size_bytes };
}

static int write_column(struct weir_file *file, struct weir_error *err)
{
    const struct weir_loop each_row = { .count = ROWS, .stride_bytes = COLUMNS * sizeof(double) };
    struct weir_layout *column = NULL;
    struct weir_outcome outcome;
    double values[ROWS];
    int rc;

    for (int row = 0; row < ROWS; row++)
        values[row] = row;
    if ((rc = weir_layout_strided(element_in(0), &each_row, 1, &column, err)) == 0 &&
        (rc = weir_file_write(file, column, values, NULL, &outcome, err)) == 0)
        printf("wrote %" PRId64 " bytes in %d pieces by %s: %s\n", outcome.done_bytes, ROWS,
               weir_method_name(outcome.method), outcome.why);
    weir_layout_destroy(column);
    return rc;
}

static int read_picks(struct weir_file *file, struct weir_error *err)
{
    const struct weir_piece pieces[PICKS] = { element_in(7), element_in(4000), element_in(42) };
    struct weir_layout *picks = NULL;
    double values[PICKS];
    int rc;

    if ((rc = weir_layout_listed(pieces, PICKS, &picks, err)) == 0 &&
        (rc = weir_file_read(file, picks, values, NULL, NULL, err)) == 0)
        printf("read %g %g %g\n", values[0], values[1], values[2]);
    weir_layout_destroy(picks);
    return rc;
}

int main(int argc, char **argv)
{
    struct weir_file *file = NULL;
    struct weir_error err;

    if (argc != 2) {
        fputs("usage: access NEW_FILE\n", stderr);
        return 2;
    }
    if (weir_file_open(argv[1], O_RDWR | O_CREAT | O_EXCL, WEIR_METHOD_AUTO, &file, &err) < 0 ||
        write_column(file, &err) < 0 || read_picks(file, &err) < 0)
        weir_file_close(file, NULL);
    else if (weir_file_close(file, &err) == 0)
        return EXIT_SUCCESS;
    fprintf(stderr, "access: %s\n", err.text);
    return EXIT_FAILURE;
}
