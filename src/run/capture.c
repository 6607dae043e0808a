#include "run/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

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

static int copy_to_end(int fd, int patience_ms, FILE *stream)
{
    char chunk[4096];

    for (;;) {
        int ready = poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, patience_ms);

        if (ready == 0)
            return -ETIMEDOUT;
        ssize_t size = ready < 0 ? -1 : read(fd, chunk, sizeof(chunk));
        if (size == 0)
            return 0;
        if (size < 0 && errno != EINTR)
            return -errno;
        if (size > 0 && fwrite(chunk, size, 1, stream) != 1)
            return -ENOMEM;
    }
}

static int read_all(int fd, int patience_ms, char **text)
{
    size_t size;
    FILE *stream = open_memstream(text, &size);

    if (!stream)
        return -ENOMEM;
    int rc = copy_to_end(fd, patience_ms, stream);
    if (fclose(stream) != 0 && rc == 0)
        rc = -ENOMEM;
    if (rc < 0) {
        free(*text);
        *text = NULL;
    }
    return rc;
}

int capture_run(char *const argv[], int patience_ms, struct capture *capture)
{
    int ends[2], status;
    pid_t child = 0;

    *capture = (struct capture){ 0 };
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    int rc = spawn_into(argv, ends[1], &child);
    close(ends[1]);
    if (rc == 0) {
        if ((rc = read_all(ends[0], patience_ms, &capture->text)) < 0)
            kill(child, SIGKILL);
        capture->succeeded = waitpid(child, &status, 0) == child && status == 0;
    }
    close(ends[0]);
    return rc;
}
