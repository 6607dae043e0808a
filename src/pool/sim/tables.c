#include "pool/sim/tables.h"

#include "common/text.h"

enum {
    MOST_COLUMNS = 16
};

/* Takes `text` over. */
static void put_cell(struct table *table, const char *heading, enum chart_unit unit, double value,
                     char *text)
{
    /* A row begins where the first heading comes again. */
    if (table->cells.count && strcmp(heading, table->cells.at->heading) == 0)
        table->columns = 0;
    table->columns++;
    *weir_push(&table->cells) = (struct cell){ heading, unit, value, text };
}

static void put_text(struct table *table, const char *heading, char *text)
{
    put_cell(table, heading, UNIT_TEXT, NAN, text);
}

static void put(struct table *table, const char *heading, enum chart_unit unit, double value)
{
    /* Ratios keep their decimals, so that a column of them lines up. */
    put_cell(table, heading, unit, value,
             unit == UNIT_FACTOR && isfinite(value) ? weir_print("%.2f", value)
                                                    : weir_copy(chart_format(unit, value).text));
}

static void put_time(struct table *table, const char *heading, int64_t ns)
{
    put(table, heading, UNIT_SECONDS, ns > 0 ? (double)ns / 1e9 : NAN);
}

static void put_tenant(struct table *table, int index, const struct tenant *tenant)
{
    put_text(table, "Tenant", weir_print("%d %s", index + 1, tenant->name));
}

static void add_replay(struct table *table, int index, const struct tenant *tenant)
{
    put_tenant(table, index, tenant);
    put_text(table, "Kind", weir_copy(tenant_kind_names[tenant->kind]));
    put(table, "Channels", UNIT_NUMBER, outcome_ratio(tenant->parts, CHANNEL_PARTS));
    put_time(table, "Target", tenant->target_ns);
    put_text(table, "Replay", tenant_describe(tenant));
}

static void add_policy(struct table *table, const struct comparison *c, const struct entrant *e)
{
    const struct outcome *o = e->outcome;
    int64_t erases = 0, most = 0;

    for (int i = 0; i < c->scenario.channels; i++) {
        erases += o->erases[i];
        most = max64(most, o->erases[i]);
    }
    put_text(table, "Policy", weir_copy(e->policy->name));
    put_text(table, "Guard", weir_copy(o->guarded ? "on" : "off"));
    put(table, "Utilisation", UNIT_PERCENT, 100 * o->utilization);
    put(table, "Ratio", UNIT_FACTOR, o->utilization / c->isolated->utilization);
    put(table, "Worst P99 ratio", UNIT_FACTOR, outcome_worst_p99_ratio(o, c->isolated));
    put(table, "Write amp.", UNIT_FACTOR, o->write_amplification);
    put(table, "Erases/channel", UNIT_COUNT, outcome_ratio(erases, c->scenario.channels));
    put(table, "Most", UNIT_COUNT, (double)most);
}

static void add_service(struct table *table, const struct tenant_outcome *t,
                        const struct tenant_outcome *alone)
{
    put(table, "Bandwidth", UNIT_RATE, t->bandwidth);
    put(table, "Ratio", UNIT_FACTOR, t->bandwidth / alone->bandwidth);
    put_time(table, "P99", t->p99_ns);
    put(table, "Ratio", UNIT_FACTOR, outcome_ratio(t->p99_ns, alone->p99_ns));
    put_time(table, "P99.9", t->p999_ns);
    put(table, "Violations", UNIT_PERCENT,
        t->tenant.target_ns ? 100 * outcome_ratio(t->violations, t->latency.count) : NAN);
    put(table, "Cuts", UNIT_COUNT, (double)t->tally.cuts);
    put_time(table, "Backlog", t->backlog_ns);
}

static void add_writing(struct table *table, const struct tenant_outcome *t)
{
    static const char *const headings[CAUSES] = { [CAUSE_COLLECTION] = "Collection",
                                                  [CAUSE_HOMECOMING] = "Homecoming",
                                                  [CAUSE_LEVELLING] = "Levelling",
                                                  [CAUSE_METADATA] = "Metadata" };
    const int64_t *written = t->tally.written_blocks;

    put(table, "Write amp.", UNIT_FACTOR, t->write_amplification);
    for (int cause = CAUSE_COLLECTION; cause < CAUSES; cause++)
        put(table, headings[cause], UNIT_FACTOR,
            outcome_ratio(written[cause], written[CAUSE_TENANT]));
    put(table, "Erases", UNIT_COUNT, (double)t->tally.erases);
    put_time(table, "P99.9 in GC", t->p999_collecting_ns);
    put_time(table, "Outside", t->p999_calm_ns);
}

void tables_make(const struct comparison *c, struct table tables[TABLES])
{
    struct table *replays = tables, *policies = tables + 1, *service = tables + 2,
                 *writing = tables + 3;

    *replays = (struct table){ "Tenants", .note = "a target is for the P99" };
    *policies = (struct table){ "Policies", .note = "ratios are to hardware isolation" };
    *service =
        (struct table){ "Service", .note = "cuts are by the guard; a backlog means overload" };
    *writing =
        (struct table){ "Writing", .note = "blocks written for each block that a tenant wrote" };
    WEIR_EACH (entrant, &c->entrants)
        add_policy(policies, c, entrant);
    for (int i = 0; i < c->scenario.tenant_count; i++) {
        const struct tenant_outcome *alone = &c->isolated->tenants[i];

        add_replay(replays, i, &alone->tenant);
        WEIR_EACH (entrant, &c->entrants) {
            for (struct table *table = service; table <= writing; table++) {
                put_tenant(table, i, &alone->tenant);
                put_text(table, "Policy", weir_copy(entrant->policy->name));
            }
            add_service(service, &entrant->outcome->tenants[i], alone);
            add_writing(writing, &entrant->outcome->tenants[i]);
        }
    }
}

void tables_release(struct table tables[TABLES])
{
    for (int i = 0; i < TABLES; i++) {
        WEIR_EACH (cell, &tables[i].cells)
            free(cell->text);
        free(tables[i].cells.at);
    }
}

char *tables_caption(const struct comparison *c)
{
    const struct scenario *s = &c->scenario;

    return weir_print("%d channels of emulated NAND at %s each, volumes %g%% full; %g s after a "
                      "warm-up of %g s; seed %llu.",
                      s->channels, CHART_TEXT(UNIT_RATE, c->isolated->channel_bytes_per_s),
                      100 * s->fill, c->isolated->seconds, (double)s->warm_up_ns / 1e9,
                      (unsigned long long)s->seed);
}

static void print_table(const struct table *table, FILE *out)
{
    int widths[MOST_COLUMNS] = { 0 }, columns = table->columns;

    for (int64_t i = 0; i < table->cells.count; i++) {
        const struct cell *cell = &table->cells.at[i];

        widths[i % columns] = (int)max64(widths[i % columns], max64(weir_text_width(cell->heading),
                                                                    weir_text_width(cell->text)));
    }
    fprintf(out, "\n%s (%s)\n", table->title, table->note);
    for (int64_t i = -columns; i < table->cells.count; i++) {
        int column = (int)((i + columns) % columns);
        const struct cell *cell = &table->cells.at[i < 0 ? column : i];
        const char *text = i < 0 ? cell->heading : cell->text;
        int room = widths[column] - weir_text_width(text);
        bool left = cell->unit == UNIT_TEXT, last = column == columns - 1;

        fprintf(out, "  %*s%s%*s%s", left ? 0 : room, "", text, left && !last ? room : 0, "",
                last ? "\n" : "");
    }
}

void comparison_print_tables(const struct comparison *comparison, FILE *out)
{
    char *caption = tables_caption(comparison);
    struct table tables[TABLES];

    fprintf(out, "Simulated: %s\n", caption);
    tables_make(comparison, tables);
    for (int i = 0; i < TABLES; i++)
        print_table(&tables[i], out);
    tables_release(tables);
    free(caption);
}
