/* The texts in advice have no control characters, so each stays within its comment. */
#include "logs/advice/forms.h"

#include <errno.h>
#include <inttypes.h>

#include "chart/format.h"
#include "common/fail.h"
#include "common/text.h"

#define PLURAL(count) ((count) == 1 ? "" : "s")

static struct chart_text core_time(double core_seconds)
{
    struct chart_text text;
    bool hours = core_seconds >= 3600;
    double value = hours ? core_seconds / 3600 : core_seconds;

    snprintf(text.text, sizeof(text.text), "%.30s core-%s",
             CHART_TEXT(value < 100 ? UNIT_NUMBER : UNIT_COUNT, value),
             hours ? "hours" : "seconds");
    return text;
}

static void put_origin(FILE *out, const struct advice *advice)
{
    fprintf(out, "# From 'weir logs advise', on %s %srun%s.\n", CHART_COUNT(advice->runs),
            advice->synthetic ? "synthetic " : "", PLURAL(advice->runs));
}

static void put_heading(FILE *out, const struct advice_section *section)
{
    putc('[', out);
    for (const char *at = section->program; *at; at++)
        putc(*at == ' ' ? '?' : file_group_literal(*at), out);
    fprintf(out, " %s]\n", section->pattern);
}

static void put_section(FILE *out, const struct advice_section *section, bool with_memory)
{
    putc('\n', out);
    put_heading(out, section);
    fprintf(out, "# %s run%s spent %s in MPI-IO on these files.\n", CHART_COUNT(section->runs),
            PLURAL(section->runs), core_time(section->core_seconds).text);
    for (int kind = 0; kind < ADVICE_KINDS; kind++) {
        const struct advised_setting *s = &section->settings[kind];

        if (s->runs == 0)
            continue;
        fprintf(out, "# %s\n#   Seen in %s run%s, such as %s\n", s->verdict.evidence,
                CHART_COUNT(s->runs), PLURAL(s->runs), s->log);
        if (kind == ADVICE_MEMORY)
            fputs("#   A memory file reaches the disk only at its sync or close.\n", out);
        if (kind == ADVICE_MEMORY && !with_memory)
            fputs("#   To accept that, uncomment the next line, or advise with --mem.\n# ", out);
        fprintf(out, "%s = %s\n", advice_keys[kind], s->verdict.value);
    }
}

static void put_profile(FILE *out, const struct advice *advice, bool with_memory)
{
    fputs("weir-profile 1\n", out);
    put_origin(out, advice);
    fputs("# To apply it: mpiexec weir run --profile THIS_FILE PROGRAM\n", out);
    if (advice->candidates.count > 0)
        fputs("\n# Lost in fine-grained MPI-IO, by estimate. 'weir run' works on that with no "
              "setting:\n",
              out);
    WEIR_EACH (c, &advice->candidates)
        fprintf(out, "#   %s: %s in %s run%s, %s of the time (%s)\n", c->program,
                core_time(c->core_seconds).text, CHART_COUNT(c->runs), PLURAL(c->runs),
                CHART_TEXT(UNIT_PERCENT, c->run_percent), c->sign);
    WEIR_EACH (section, &advice->sections)
        put_section(out, section, with_memory);
    if (advice->omitted_sections > 0)
        fprintf(out,
                "\n# %s less costly sections are left out; --app or --user selects among them.\n",
                CHART_COUNT(advice->omitted_sections));
    if (advice->named_groups == 0)
        fputs("\n# These runs used no MPI-IO, or their logs have no file names: text, or Darshan "
              "2.\n",
              out);
    else if (advice->sections.count == 0)
        fputs("\n# No MPI-IO file in these runs calls for a setting.\n", out);
}

static bool romio_knows(enum advice_kind kind)
{
    return kind != ADVICE_MEMORY;
}

/* Some of its files call for one stripe, and others for many. */
static bool stripes_are_disputed(const struct advice *advice)
{
    bool wanted[2] = { false };

    WEIR_EACH (section, &advice->sections)
        if (section->settings[ADVICE_STRIPES].runs > 0)
            wanted[strcmp(section->settings[ADVICE_STRIPES].verdict.value, "1") == 0] = true;
    return wanted[0] && wanted[1];
}

/* ROMIO reads only the first 4 KiB, and has one value of a hint for all of a program's files. */
static int put_romio(FILE *out, const struct advice *advice, struct weir_error *err)
{
    const struct advice_section *source[ADVICE_KINDS] = { 0 }, *first = NULL;

    WEIR_EACH (section, &advice->sections)
        for (int kind = 0; kind < ADVICE_KINDS; kind++) {
            if (!romio_knows(kind) || section->settings[kind].runs == 0)
                continue;
            first = first ? first : section;
            source[kind] = source[kind] ? source[kind] : section;
            if (strcmp(section->program, first->program) != 0)
                return weir_fail(
                    err, -EINVAL,
                    "a hints file serves one program, but there is advice for several; "
                    "choose one with --app, such as %.80s or %.80s",
                    first->program, section->program);
        }
    put_origin(out, advice);
    if (first)
        fprintf(out, "# For all files of %.200s. To apply it: export ROMIO_HINTS=THIS_FILE\n",
                first->program);
    else
        fputs("# No MPI-IO file in these runs calls for a hint that ROMIO knows.\n", out);
    if (stripes_are_disputed(advice)) {
        fputs(
            "# No striping_factor suits all of them: some call for one stripe and some for many.\n",
            out);
        source[ADVICE_STRIPES] = NULL;
    }
    for (int kind = 0; kind < ADVICE_KINDS; kind++)
        if (source[kind])
            fprintf(out, "# %.500s: %s\n%s %s\n", source[kind]->pattern,
                    source[kind]->settings[kind].verdict.evidence, advice_keys[kind],
                    source[kind]->settings[kind].verdict.value);
    return 0;
}

static void put_lfs(FILE *out, const struct advice *advice)
{
    put_origin(out, advice);
    fputs(advice->folders.count > 0
              ? "# Each line holds for all files that are made in its folder afterwards.\n"
              : "# No file in these runs calls for another stripe count.\n",
          out);
    WEIR_EACH (folder, &advice->folders) {
        fprintf(out, "\n# %s\n%slfs setstripe -c %" PRId64 " '", folder->evidence,
                folder->is_mount
                    ? "# This would change a whole file system; name a folder in it.\n# "
                : folder->is_disputed
                    ? "# Other files there call for the opposite; part them first.\n# "
                    : "",
                folder->stripes);
        for (const char *at = folder->path; *at; at++) {
            if (*at == '\'')
                fputs("'\\'", out);
            putc(*at, out);
        }
        fputs("'\n", out);
    }
}

static void put_json_section(FILE *out, const struct advice_section *section)
{
    const char *separator = "";

    weir_text_put_member(out, "{", "program", section->program);
    weir_text_put_member(out, ",", "files", section->pattern);
    fprintf(out, ",\"runs\":%" PRId64 ",\"core_seconds\":%.6g,\"settings\":[", section->runs,
            section->core_seconds);
    for (int kind = 0; kind < ADVICE_KINDS; kind++) {
        const struct advised_setting *s = &section->settings[kind];

        if (s->runs == 0)
            continue;
        fprintf(out, "%s{\"key\":\"%s\",\"value\":\"%s\",\"runs\":%" PRId64, separator,
                advice_keys[kind], s->verdict.value, s->runs);
        weir_text_put_member(out, ",", "evidence", s->verdict.evidence);
        weir_text_put_member(out, ",", "log", s->log);
        fprintf(out, ",\"changes_durability\":%s}", kind == ADVICE_MEMORY ? "true" : "false");
        separator = ",";
    }
    fputs("]}", out);
}

static void put_json(FILE *out, const struct advice *advice)
{
    fprintf(out, "{\"runs\":%" PRId64 ",\"synthetic\":%s,\"candidates\":[", advice->runs,
            advice->synthetic ? "true" : "false");
    WEIR_EACH (c, &advice->candidates) {
        weir_text_put_member(out, c == advice->candidates.at ? "{" : ",{", "program", c->program);
        fprintf(out, ",\"runs\":%" PRId64 ",\"core_seconds\":%.6g,\"sign\":\"%s\"}", c->runs,
                c->core_seconds, c->sign);
    }
    fputs("],\"sections\":[", out);
    WEIR_EACH (section, &advice->sections) {
        fputs(section == advice->sections.at ? "" : ",\n", out);
        put_json_section(out, section);
    }
    fputs("],\"folders\":[", out);
    WEIR_EACH (folder, &advice->folders) {
        weir_text_put_member(out, folder == advice->folders.at ? "{" : ",{", "path", folder->path);
        weir_text_put_member(out, ",", "evidence", folder->evidence);
        fprintf(out, ",\"stripes\":%" PRId64 ",\"is_mount\":%s,\"is_disputed\":%s}",
                folder->stripes, folder->is_mount ? "true" : "false",
                folder->is_disputed ? "true" : "false");
    }
    fputs("]}\n", out);
}

int forms_put(FILE *out, const struct advice *advice, enum advice_form form, bool with_memory,
              struct weir_error *err)
{
    if (form == ADVICE_AS_ROMIO)
        return put_romio(out, advice, err);
    if (form == ADVICE_AS_PROFILE)
        put_profile(out, advice, with_memory);
    else if (form == ADVICE_AS_LFS)
        put_lfs(out, advice);
    else
        put_json(out, advice);
    return 0;
}
