#include "doctor/print.h"

#include <stdio.h>

#include "common/text.h"

static const struct {
    const char *heading, *key;
} TOPICS[TOPIC_COUNT] = {
    [TOPIC_MPI] = { "MPI", "mpis" },
    [TOPIC_FILESYSTEM] = { "File systems", "filesystems" },
    [TOPIC_KERNEL] = { "Kernel", "kernel" },
    [TOPIC_PART] = { "Parts", "parts" },
};

static const char *const STATES[] = { "ok", "limited", "absent" };

/* Frees `line`. */
static void put_line(char *line)
{
    weir_text_defuse(line);
    puts(line);
    free(line);
}

void print_findings_text(const finding_list *findings, const char *prefix)
{
    put_line(weir_print("Weir in %s", prefix));
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        printf("\n%s\n", TOPICS[topic].heading);
        WEIR_EACH (f, findings) {
            if (f->topic != topic)
                continue;
            put_line(weir_print("  %-8s %-12s %s", STATES[f->state], f->name, f->summary));
            if (f->advice)
                put_line(weir_print("  %-8s %-12s -> %s", "", "", f->advice));
        }
    }
}

static void put_member(const char *before, const char *key, const char *value, bool quoted)
{
    printf("%s\"%s\": ", before, key);
    if (value && quoted)
        weir_text_put_json(stdout, value);
    else
        fputs(value ? value : "null", stdout);
}

void print_findings_json(const finding_list *findings, const char *prefix)
{
    put_member("{", "prefix", prefix, true);
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        int count = 0;

        printf(",\n \"%s\": [", TOPICS[topic].key);
        WEIR_EACH (f, findings) {
            if (f->topic != topic)
                continue;
            put_member(count++ ? ",\n  {" : "\n  {", "name", f->name, true);
            put_member(", ", "state", STATES[f->state], true);
            put_member(", ", "summary", f->summary, true);
            put_member(", ", "advice", f->advice, true);
            WEIR_EACH (fact, &f->facts)
                put_member(", ", fact->key, fact->value, fact->quoted);
            putchar('}');
        }
        putchar(']');
    }
    puts("}");
}
