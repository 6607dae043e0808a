#include "cmd/grammar.h"

#include <argp.h>
#include <errno.h>

#include "cmd/command.h"
#include "cmd/usage.h"
#include "common/fail.h"
#include "common/memory.h"
#include "common/text.h"

enum {
    FIRST_LONG_KEY = 256,
    MOST_FORMS = 32
};

struct parser {
    const struct grammar *grammar;
    void *settings;
    struct command_line *line;
    struct weir_error err;
    WEIR_ARRAY(const struct grammar_option *) given;
    int next_word;
    bool help, version;
};

typedef WEIR_ARRAY(struct argp_option) argp_list;

static int key_of(const struct grammar *grammar, const struct grammar_option *row)
{
    return row->letter ? row->letter : FIRST_LONG_KEY + (int)(row - grammar->options);
}

static argp_list list_options(const struct grammar *grammar, unsigned forms)
{
    argp_list list = { 0 };

    for (const struct grammar_option *row = grammar->options; row->forms; row++) {
        const struct weir_option *option = &row->option;

        if (row->forms & forms)
            *weir_push(&list) =
                (struct argp_option){ option->name, key_of(grammar, row), row->value_name,
                                      .doc = option->fallback ? weir_print("%s (%s)", option->help,
                                                                           option->fallback)
                                                              : weir_copy(option->help) };
    }
    *weir_push(&list) =
        (struct argp_option){ "help", 'h', .doc = weir_copy("Show this help"), .group = -1 };
    *weir_push(&list) =
        (struct argp_option){ "version", 'V', .doc = weir_copy("Show the version"), .group = -1 };
    *weir_push(&list) = (struct argp_option){ 0 };
    return list;
}

static void release_options(argp_list *list)
{
    WEIR_EACH (option, list)
        free((char *)option->doc);
    free(list->at);
}

static error_t take_form(struct parser *p, const char *word)
{
    const char *names[MOST_FORMS + 1] = { 0 };

    for (int i = 0; (names[i] = p->grammar->forms[i].name); i++)
        if (strcmp(word, names[i]) == 0) {
            p->line->form = i;
            return 0;
        }
    return weir_fail(&p->err, EINVAL, "unknown command '%.60s'; the nearest is '%s'", word,
                     weir_text_nearest(word, names));
}

static error_t take_key(int key, char *value, struct argp_state *state)
{
    struct parser *p = state->input;

    if (key >= ARGP_KEY_END)
        return ARGP_ERR_UNKNOWN;
    p->next_word = state->next;
    p->help |= key == 'h';
    p->version |= key == 'V';
    if (key == ARGP_KEY_ARG && p->line->form < 0)
        return take_form(p, value);
    if (key == ARGP_KEY_ARG)
        p->line->words[p->line->word_count++] = value; /* over words that argp is done with */
    for (const struct grammar_option *row = p->grammar->options; row->forms; row++) {
        struct weir_error cause;

        if (key != key_of(p->grammar, row))
            continue;
        *weir_push(&p->given) = row;
        if (weir_option_parse(&row->option, value, p->settings, &cause) < 0)
            return weir_fail(&p->err, EINVAL, "--%.400s", cause.text);
    }
    return 0;
}

static int check(struct parser *p)
{
    const struct command_line *line = p->line;

    if (line->form < 0)
        return weir_fail(&p->err, -EINVAL, "no command; say, for one: %s %s", p->grammar->command,
                         p->grammar->forms->name);
    const struct grammar_form *form = &p->grammar->forms[line->form];

    WEIR_EACH (row, &p->given)
        if (!((*row)->forms & 1U << line->form))
            return weir_fail(&p->err, -EINVAL, "--%s does not go with %s", (*row)->option.name,
                             form->name);
    if (line->word_count < form->fewest_words || line->word_count > form->most_words)
        return weir_fail(&p->err, -EINVAL, "%s takes %s", form->name,
                         *form->synopsis ? form->synopsis : "only options");
    return 0;
}

static int print_help(const struct grammar *grammar, int form)
{
    argp_list options = list_options(grammar, form < 0 ? 0 : 1U << form);

    if (form < 0) {
        printf("Usage: %s COMMAND [OPTION...]\n%s\n\n", grammar->command, grammar->summary);
        for (const struct grammar_form *f = grammar->forms; f->name; f++)
            printf("  %-10s%s\n", f->name, f->summary);
        printf("\n'%s COMMAND --help' lists a command's options.\n", grammar->command);
    } else {
        const struct grammar_form *f = &grammar->forms[form];
        char *name = weir_print("%s %s", grammar->command, f->name);

        argp_help(&(struct argp){ options.at, .args_doc = f->synopsis, .doc = f->summary }, stdout,
                  ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG, name);
        free(name);
    }
    release_options(&options);
    return command_finish_output();
}

int grammar_parse(const struct grammar *grammar, int argc, char **argv, void *settings,
                  struct command_line *line)
{
    struct parser p = { grammar, settings, line, .next_word = 1 };
    argp_list options = list_options(grammar, ~0U);
    int rc = 0;

    *line = (struct command_line){ .form = -1, .words = argv + 1 };
    for (const struct grammar_option *row = grammar->options; row->forms; row++)
        weir_options_reset((struct weir_option[]){ row->option, { 0 } }, settings);
    if (argp_parse(&(struct argp){ options.at, .parser = take_key }, argc, argv,
                   ARGP_IN_ORDER | ARGP_SILENT, NULL, &p) != 0)
        rc = p.err.text[0] ? -EINVAL : usage_refuse_option(options.at, argv[p.next_word], &p.err);
    else if (!p.help && !p.version)
        rc = check(&p);
    release_options(&options);
    free(p.given.at);
    if (rc < 0) {
        weir_warn("%s (see '%s%s%s --help')", p.err.text, grammar->command,
                  line->form < 0 ? "" : " ", line->form < 0 ? "" : grammar->forms[line->form].name);
        return EXIT_USAGE;
    }
    return p.help      ? print_help(grammar, line->form)
           : p.version ? command_print_version()
                       : GRAMMAR_PARSED;
}
