#include "doctor/findings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct finding *findings_add(finding_list *findings, enum topic topic, const char *name)
{
    struct finding *finding = weir_push(findings);

    *finding = (struct finding){ .topic = topic, .name = weir_copy(name) };
    return finding;
}

const struct finding *findings_get(const finding_list *findings, enum topic topic, const char *name)
{
    WEIR_EACH (finding, findings)
        if (finding->topic == topic && strcmp(finding->name, name) == 0)
            return finding;
    return NULL;
}

void findings_clear(finding_list *findings)
{
    WEIR_EACH (finding, findings) {
        WEIR_EACH (fact, &finding->facts)
            free(fact->value);
        free(finding->facts.at);
        free(finding->name);
        free(finding->summary);
        free(finding->advice);
    }
    free(findings->at);
    *findings = (finding_list){ 0 };
}

static void append_clause(char **text, const char *format, va_list arguments)
{
    char *clause, *before = *text;

    weir_need(vasprintf(&clause, format, arguments) < 0 ? NULL : clause);
    *text = before ? weir_print("%s; %s", before, clause) : weir_copy(clause);
    free(before);
    free(clause);
}

void finding_say(struct finding *finding, enum state state, const char *format, ...)
{
    va_list arguments;

    if (state > finding->state)
        finding->state = state;
    va_start(arguments, format);
    append_clause(&finding->summary, format, arguments);
    va_end(arguments);
}

void finding_advise(struct finding *finding, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append_clause(&finding->advice, format, arguments);
    va_end(arguments);
}

void finding_note_text(struct finding *finding, const char *key, const char *text)
{
    *weir_push(&finding->facts) = (struct fact){ key, text ? weir_copy(text) : NULL, true };
}

void finding_note_flag(struct finding *finding, const char *key, bool flag)
{
    *weir_push(&finding->facts) = (struct fact){ key, weir_copy(flag ? "true" : "false"), false };
}

void finding_note_number(struct finding *finding, const char *key, int64_t number)
{
    *weir_push(&finding->facts) = (struct fact){ key, weir_print("%" PRId64, number), false };
}
