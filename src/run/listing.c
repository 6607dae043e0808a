#include "run/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/fail.h"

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

static int spawn_into(char *const argv[], int output_fd, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    int rc = posix_spawn_file_actions_init(&actions);

    if (rc != 0)
        return -rc;
    if ((rc = posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO)) == 0 &&
        (rc = posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO)) == 0)
        rc = posix_spawn(child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return -rc;
}

/* Closes `fd`. Returns NULL if nothing came. */
static char *read_all(int fd)
{
    FILE *stream = fdopen(fd, "r");
    char *text = NULL;
    size_t capacity = 0;

    if (!stream) {
        close(fd);
        return NULL;
    }
    if (getdelim(&text, &capacity, '\0', stream) < 0) {
        free(text);
        text = NULL;
    }
    fclose(stream);
    return text;
}

int listing_read(const char *loader, const char *program, struct listing *listing,
                 struct weir_error *err)
{
    char real_path[PATH_MAX]; /* $ORIGIN is the folder of the file, not of a link to it */
    char *argv[] = { (char *)loader, "--list", real_path, NULL };
    int ends[2];
    pid_t child = 0;

    *listing = (struct listing){ 0 };
    if (!realpath(program, real_path) || pipe2(ends, O_CLOEXEC) < 0)
        return weir_fail_errno(err, -errno, program, "list its libraries");
    int rc = spawn_into(argv, ends[1], &child);
    close(ends[1]);
    if (rc != 0) {
        close(ends[0]);
        return weir_fail_errno(err, rc, loader, "run");
    }

    /* The output tells success from failure; the status is lost if SIGCHLD came to us ignored. */
    char *text = read_all(ends[0]);
    waitpid(child, NULL, 0);
    if (!text)
        return weir_fail(err, -ELIBACC, "%.240s: lists no libraries", loader);
    return listing_parse(text, listing, err);
}

void listing_clear(struct listing *listing)
{
    free(listing->libraries);
    free(listing->text);
    *listing = (struct listing){ 0 };
}
