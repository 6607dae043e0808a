/* Who loads each file system, over time. */
#include <math.h>

#include "logs/report/parts.h"

enum {
    MOST_MOUNTS = 6,
    MOST_ROWS = 3000, /* of a panel; the smaller loads are summed */
    LARGEST = 2,
    NAME_BYTES = 23
};

static const struct chart_axis axes[LOAD_MEASURES] = {
    { "Bytes a second", UNIT_RATE, false },
    { "Calls a second", UNIT_NUMBER, false },
    { "Opens and stats a second", UNIT_NUMBER, false },
};

static bool is_on(const struct owner *owner, const char *mount)
{
    return owner->id >= 0 && strcmp(owner->mount, mount) == 0;
}

static int by_value(const void *a, const void *b)
{
    const struct live_row *x = a, *y = b;

    return x->value != y->value ? weir_order(y->value, x->value) : weir_order(x->owner, y->owner);
}

static struct live_panel panel_of(const struct owners *o, const char *mount, int measure)
{
    struct live_panel panel = { "load", .from = o->start, .to = o->start + o->step * o->slot_count,
                                .step = o->step };
    double rest[LOAD_SLOTS] = { 0 };

    WEIR_EACH (owner, &o->all)
        for (int slot = 0; slot < o->slot_count && is_on(owner, mount); slot++)
            if (owner->slots[measure][slot] > 0)
                *weir_push(&panel.rows) =
                    (struct live_row){ (int)owner->id, 0, o->start + o->step * slot,
                                       owner->slots[measure][slot] / o->step };
    weir_sort(&panel.rows, by_value);
    for (; panel.rows.count > MOST_ROWS; panel.rows.count--) {
        const struct live_row *row = &panel.rows.at[panel.rows.count - 1];

        rest[lround((row->x - o->start) / o->step)] += row->value;
    }
    for (int slot = 0; slot < o->slot_count; slot++)
        if (rest[slot] > 0)
            *weir_push(&panel.rows) = (struct live_row){ (int)owners_id(o, NULL, mount), 0,
                                                         o->start + o->step * slot, rest[slot] };
    return panel;
}

static void add_line(struct chart *chart, int series, const struct owners *o,
                     const float slots[LOAD_SLOTS])
{
    for (int slot = 0; slot <= o->slot_count; slot++)
        *weir_push(&chart->marks) =
            (struct chart_mark){ series, o->start + o->step * slot,
                                 .y = slot < o->slot_count ? slots[slot] / o->step : 0 };
}

/* All applications together, and the largest. */
static struct chart chart_of(const struct owners *o, const char *mount, int measure,
                             char names[LARGEST][NAME_BYTES])
{
    struct chart chart = {
        CHART_TIMELINE, { "Time", UNIT_TIME, false }, axes[measure], .series = { "all" }
    };
    const struct owner *largest[LARGEST + 1] = { 0 };
    float all[LOAD_SLOTS] = { 0 };

    WEIR_EACH (owner, &o->all) {
        int place = LARGEST;

        if (!is_on(owner, mount) || owner->totals[measure] == 0)
            continue;
        for (int slot = 0; slot < o->slot_count; slot++)
            all[slot] += owner->slots[measure][slot];
        for (; place > 0 && (!largest[place - 1] ||
                             largest[place - 1]->totals[measure] < owner->totals[measure]);
             place--)
            largest[place] = largest[place - 1];
        largest[place] = owner;
    }
    add_line(&chart, 0, o, all);
    for (int i = 0; i < LARGEST && largest[i]; i++) {
        snprintf(names[i], NAME_BYTES, "%s", largest[i]->app);
        chart.series[i + 1] = names[i];
        add_line(&chart, i + 1, o, largest[i]->slots[measure]);
    }
    return chart;
}

static void put_mount(struct report *r, int place, const char *mount)
{
    char *name = weir_print("load_%d", place), names[LOAD_MEASURES][LARGEST][NAME_BYTES];
    struct chart charts[LOAD_MEASURES];
    struct live_panel panels[LOAD_MEASURES];

    for (int i = 0; i < LOAD_MEASURES; i++) {
        panels[i] = panel_of(&r->owners, mount, i);
        charts[i] = chart_of(&r->owners, mount, i, names[i]);
    }
    report_put_figure(
        r, &(struct figure_head){ name, mount, .note = "All applications, and the two largest." },
        charts, panels, LOAD_MEASURES);
    for (int i = 0; i < LOAD_MEASURES; i++)
        free(panels[i].rows.at);
    free(name);
}

void report_put_load(struct report *r)
{
    /* Those with the largest share of any measure. */
    static const char busiest[] =
        "SELECT mount, greatest(sum(bytes) / sum(sum(bytes)) OVER (), "
        "    sum(calls) / sum(sum(calls)) OVER (), "
        "    sum(meta_calls) / sum(sum(meta_calls)) OVER ()) AS share "
        "FROM owners GROUP BY mount QUALIFY share >= 0.001 ORDER BY share DESC, mount";
    int place = 0;

    for (struct rows *rows = db_query(r->db, "%s LIMIT %d", busiest, MOST_MOUNTS); rows_next(rows);)
        put_mount(r, ++place, rows_text(rows, 0));
}
