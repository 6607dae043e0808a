#include "run/listing.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "run/capture.h"

/* "\tNAME => PATH (0xADDRESS)" or "\tPATH (0xADDRESS)". Either may hold spaces. */
static bool parse_line(char *line, struct library *library)
{
    static const char arrow[] = " => ";
    char *address = strrchr(line, ' ');

    if (line[0] != '\t' || !address || strncmp(address, " (0x", 4) != 0)
        return false;
    *address = '\0';
    library->name = library->path = line + 1;

    char *name_end = strstr(line, arrow);
    if (name_end) {
        *name_end = '\0';
        library->path = name_end + strlen(arrow);
    }
    return true;
}

int listing_parse(char *text, struct listing *listing, struct weir_error *err)
{
    const char *complaint = "its loader lists no libraries";
    size_t line_count = 1;

    for (const char *c = text; *c; c++)
        line_count += *c == '\n';
    *listing = (struct listing){ calloc(line_count, sizeof(struct library)), 0, text };
    while (text && listing->libraries) {
        char *line = strsep(&text, "\n");

        if (parse_line(line, &listing->libraries[listing->count]))
            listing->count++;
        else if (*line)
            complaint = line;
    }
    if (listing->count > 0)
        return 0;
    weir_error_format(err, "%s", listing->libraries ? complaint : "out of memory");
    listing_clear(listing);
    return -ELIBACC;
}

int listing_read(const char *loader, const char *program, struct listing *listing,
                 struct weir_error *err)
{
    char real_path[PATH_MAX]; /* $ORIGIN is the folder of the file, not of a link to it */
    char *argv[] = { (char *)loader, "--list", real_path, NULL };
    struct capture capture;

    *listing = (struct listing){ 0 };
    if (!realpath(program, real_path))
        return weir_fail_errno(err, -errno, program, "list its libraries");
    int rc = capture_run(argv, CAPTURE_NO_DEADLINE, &capture);
    if (rc < 0)
        return weir_fail_errno(err, rc, loader, "run");
    /* The output tells success from failure, as the status may be lost. */
    return listing_parse(capture.text, listing, err);
}

bool listing_lacks(const struct weir_error *err, char name[LISTING_NAME_BYTES])
{
    const char *cause = strstr(err->text, "shared libraries: ");

    return cause && strstr(cause, "No such file") &&
           sscanf(cause, "shared libraries: %127[^:]", name) == 1;
}

void listing_clear(struct listing *listing)
{
    free(listing->libraries);
    free(listing->text);
    *listing = (struct listing){ 0 };
}
