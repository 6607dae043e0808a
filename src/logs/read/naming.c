#include "logs/read/naming.h"

#include <inttypes.h>

#include "common/hash.h"
#include "common/memory.h"

#define BLANKS " \t"

/* Darshan names a log USER_PROGRAM_idJOB..., and both may hold underscores. */
#define JOB_MARK "_id"

struct word {
    const char *start;
    int length;
};

static char *application(struct word program, int64_t uid)
{
    char *name = run_text(program.start, program.length);
    char *app = weir_print("%s_%" PRId64, *name ? name : "unknown", uid);

    free(name);
    return app;
}

static struct word after_last_slash(const char *text, size_t length)
{
    const char *slash = memrchr(text, '/', length), *start = slash ? slash + 1 : text;

    return (struct word){ start, (int)strcspn(start, BLANKS) };
}

/* The length of the PROGRAM in a log's name that `text` starts with, as whole words; or 0. */
static int length_named_by(const char *file, const char *text)
{
    for (const char *name = file; (name = strchr(name, '_')) && *++name;)
        for (const char *end = name; (end = strstr(end + 1, JOB_MARK));)
            if (strncmp(text, name, end - name) == 0 && strchr(BLANKS, text[end - name]))
                return (int)(end - name);
    return 0;
}

/* The command line does not tell a blank in the program's path from the end of that path. But one
 * before a slash or a dash does end it. A folder may be named like the end of the program. */
static struct word program_of(const char *file, struct word first)
{
    struct word longest = { 0 };

    for (const char *at = first.start; *at && !(at[0] == ' ' && strchr("/-", at[1])); at++) {
        int length = at == first.start || at[-1] == '/' ? length_named_by(file, at) : 0;

        if (length > longest.length)
            longest = (struct word){ at, length };
    }
    return longest.length > 0 ? longest : first;
}

static char *user_of(const struct run *run)
{
    char *marker = weir_print("_%.*s" JOB_MARK, (int)(strrchr(run->app, '_') - run->app), run->app);
    const char *end = strstr(run->file, marker);

    free(marker);
    return end && end > run->file ? run_text(run->file, (int)(end - run->file))
                                  : weir_print("%" PRId64, run->uid);
}

static struct word next_word(const char **text)
{
    const char *start = *text + strspn(*text, BLANKS);

    *text = start + strcspn(start, BLANKS);
    return (struct word){ start, (int)(*text - start) };
}

static bool is(struct word word, const char *text)
{
    return (int)strlen(text) == word.length && strncmp(word.start, text, word.length) == 0;
}

/* A script's base name, a module, or what a command imports first. It is empty if there is none. */
static struct word python_program(const char *arguments)
{
    for (struct word word; (word = next_word(&arguments)).length > 0;) {
        if (word.start[0] != '-')
            return word.start[0] == '<' ? (struct word){ 0 }
                                        : after_last_slash(word.start, word.length);
        if (word.start[1] == '-')
            continue;
        int at = (int)strcspn(word.start, "cmWX" BLANKS);
        struct word value = { word.start + at + 1, word.length - at - 1 };

        if (at >= word.length)
            continue;
        value = value.length > 0 ? value : next_word(&arguments);
        if (word.start[at] == 'm' && !is(value, "mpi4py") && !is(value, "mpi4py.futures"))
            return value;
        if (word.start[at] == 'c') {
            value = is(value, "from") || is(value, "import") ? next_word(&arguments)
                                                             : (struct word){ "", 0 };
            return (struct word){ value.start, (int)strcspn(value.start, ";," BLANKS) };
        }
    }
    return (struct word){ 0 };
}

/* All of a user's Python programs would otherwise be one application. */
static void tell_python_apart(struct run *run, struct word program)
{
    static const char python[] = "python";
    const char *version = program.start + strlen(python);

    if (strncmp(program.start, python, strlen(python)) != 0 ||
        version + strspn(version, "0123456789.") != program.start + program.length)
        return;
    struct word script = python_program(program.start + program.length);

    if (script.length == 0)
        return;
    char *both =
        weir_print("%.*s:%.*s", program.length, program.start, script.length, script.start);

    free(run->app);
    run->app = application((struct word){ both, (int)strlen(both) }, run->uid);
    free(both);
}

void naming_set(struct run *run, const char *command)
{
    struct word first = after_last_slash(command, strcspn(command, BLANKS));
    struct word program = program_of(run->file, first);
    char *plain_app = application(first, run->uid);

    run->exe = run_text(command, -1);
    run->app = application(program, run->uid);
    run->lion_app = application(after_last_slash(command, strlen(command)), run->uid);
    run->command_hash = weir_hash_text(0, plain_app);
    run->user = user_of(run);
    tell_python_apart(run, program);
    free(plain_app);
}
