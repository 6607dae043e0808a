#include "cmd/grammar.h"

#include <argp.h>
#include <errno.h>
#include <sys/param.h>

#include "cmd/command.h"
#include "cmd/usage.h"
#include "common/fail.h"
#include "common/memory.h"
#include "common/text.h"

#define EACH_DELEGATE(d, grammar)                                                                  \
    for (const struct grammar_delegate *(d) = (grammar)->delegates; (d) && (d)->name; (d)++)

enum {
    FIRST_LONG_KEY = 256
};

struct parser {
    const struct grammar *grammar;
    void *settings;
    struct command_line *line;
    struct weir_error err;
    WEIR_ARRAY(const struct grammar_option *) given;
    const char *first_word; /* of a form of two, whose second is yet to come */
    int next_word;
    bool help, version;
};

typedef WEIR_ARRAY(struct argp_option) argp_list;

static int key_of(const struct grammar *grammar, const struct grammar_option *row)
{
    return row->letter ? row->letter : FIRST_LONG_KEY + (int)(row - grammar->options);
}

static bool is_spelt_out(const struct grammar_option *row, char *const *words)
{
    size_t length = strlen(row->option.name);

    for (; words && *words; words++)
        if (strncmp(*words, "--", 2) == 0 && strncmp(*words + 2, row->option.name, length) == 0 &&
            strchr("=", (*words)[2 + length]))
            return true;
    return words && row->letter;
}

/* Those of other forms are listed only if `words` has them in full, to be refused by name. They
 * thus make no abbreviation ambiguous. */
static argp_list list_options(const struct grammar *grammar, unsigned forms, char *const *words)
{
    argp_list list = { 0 };

    for (const struct grammar_option *row = grammar->options; row->forms; row++) {
        const struct weir_option *option = &row->option;

        if (row->forms & forms || is_spelt_out(row, words))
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

static const struct grammar_form *form_beginning(const struct grammar *grammar, const char *word)
{
    size_t length = strlen(word);

    for (const struct grammar_form *f = grammar->forms; f->name; f++)
        if (strncmp(f->name, word, length) == 0 && f->name[length] == ' ')
            return f;
    return NULL;
}

static error_t refuse_form(struct parser *p, const char *name)
{
    WEIR_ARRAY(const char *) names = { 0 };

    for (const struct grammar_form *f = p->grammar->forms; f->name; f++)
        *weir_push(&names) = f->name;
    EACH_DELEGATE (d, p->grammar)
        *weir_push(&names) = d->name;
    *weir_push(&names) = NULL;
    const char *nearest = weir_text_nearest(name, names.at);

    free(names.at);
    if (strcmp(name, nearest) == 0)
        return weir_fail(&p->err, EINVAL, "the options of %s go after it", name);
    return weir_fail(&p->err, EINVAL, "unknown command '%.60s'; the nearest is '%s'", name,
                     nearest);
}

static error_t take_form(struct parser *p, const char *word)
{
    char name[64];

    if (!p->first_word && form_beginning(p->grammar, word)) {
        p->first_word = word;
        return 0;
    }
    if (p->first_word)
        snprintf(name, sizeof(name), "%s %s", p->first_word, word);
    else
        snprintf(name, sizeof(name), "%s", word);
    for (int i = 0; p->grammar->forms[i].name; i++)
        if (strcmp(name, p->grammar->forms[i].name) == 0) {
            p->line->form = i;
            return 0;
        }
    return refuse_form(p, name);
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
        if (row - p->grammar->options < 64)
            p->line->given |= UINT64_C(1) << (row - p->grammar->options);
        if (weir_option_parse(&row->option, value, p->settings, &cause) < 0)
            return weir_fail(&p->err, EINVAL, "--%.400s", cause.text);
    }
    return 0;
}

static int check(struct parser *p)
{
    const struct command_line *line = p->line;

    if (line->form < 0)
        return weir_fail(
            &p->err, -EINVAL, "no command; say, for example: %s %s", p->grammar->command,
            (p->first_word ? form_beginning(p->grammar, p->first_word) : p->grammar->forms)->name);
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

static void print_forms(const struct grammar *grammar)
{
    int width = 8;

    for (const struct grammar_form *f = grammar->forms; f->name; f++)
        width = MAX(width, (int)strlen(f->name));
    printf("Usage: %s COMMAND [OPTION...]\n%s\n\n", grammar->command, grammar->summary);
    for (const struct grammar_form *f = grammar->forms; f->name; f++)
        printf("  %-*s  %s\n", width, f->name, f->summary);
    EACH_DELEGATE (d, grammar)
        printf("  %-*s  %s\n", width, d->name, d->summary);
    printf("\n'%s COMMAND --help' lists a command's options.\n", grammar->command);
}

static int print_help(const struct grammar *grammar, int form)
{
    argp_list options = list_options(grammar, form < 0 ? 0 : 1U << form, NULL);

    if (form < 0) {
        print_forms(grammar);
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

/* The form's bit; all bits if the word is not a whole form. */
static unsigned forms_named(const struct grammar *grammar, const char *word)
{
    for (int i = 0; grammar->forms[i].name; i++)
        if (strcmp(word, grammar->forms[i].name) == 0)
            return 1U << i;
    return ~0U;
}

int grammar_parse(const struct grammar *grammar, int argc, char **argv, void *settings,
                  struct command_line *line)
{
    EACH_DELEGATE (d, grammar)
        if (argc > 1 && strcmp(argv[1], d->name) == 0)
            return d->main(argc, argv);
    struct parser p = { grammar, settings, line, .next_word = 1 };
    argp_list options = list_options(grammar, argc > 1 ? forms_named(grammar, argv[1]) : ~0U, argv);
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
