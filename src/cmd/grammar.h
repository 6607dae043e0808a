/* A command line of the form `weir PART FORM [OPTION...] [WORD...]`, declared as tables. */
#ifndef WEIR_CMD_GRAMMAR_H
#define WEIR_CMD_GRAMMAR_H

#include <stdbool.h>

#include "common/option.h"

struct grammar_form {
    const char *name;     /* one word, or two: "volume add" */
    const char *synopsis; /* what follows the name */
    int fewest_words, most_words;
    const char *summary;
};

struct grammar_option {
    unsigned forms; /* a bit for each form that takes it */
    char letter;
    const char *value_name;
    struct weir_option option;
};

/* A form with a grammar of its own. It gets the whole command line, so argv[1] is its name. */
struct grammar_delegate {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *summary;
};

/* The tables end with a row of zeros. */
struct grammar {
    const char *command, *summary;
    const struct grammar_form *forms;
    const struct grammar_option *options;
    const struct grammar_delegate *delegates; /* optional */
};

struct command_line {
    int form;
    char **words; /* within argv */
    int word_count;
    uint64_t given; /* a bit for each of the first 64 options */
};

enum {
    GRAMMAR_PARSED = -1
};

/* Fills in `settings`, to which the options' offsets refer, and returns GRAMMAR_PARSED. After
 * --help, --version, a mistake or a delegate's form all is done, and it returns the exit status. */
int grammar_parse(const struct grammar *grammar, int argc, char **argv, void *settings,
                  struct command_line *line);

#endif
