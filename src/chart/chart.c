#include "chart/chart.h"

#include <math.h>
#include <stddef.h>
#include <time.h>

#include "chart/page.h"

#define SHOW(axis, value) chart_format((axis)->unit, value).text

enum {
    WIDTH = 520,
    HEIGHT = 290,
    LEFT = 92,
    RIGHT = 40,
    TOP = 28,
    BOTTOM = 46,
    TITLE_HEIGHT = 26,
    SMALL_LETTER_WIDTH = 6,
    LETTER_WIDTH = 7,
    LINE_HEIGHT = 13,
    DATE_WIDTH = 130,
    LABEL_GAP = 8,
    SHADES = 5
};

struct scale {
    const struct chart_axis *axis;
    double low, high; /* logarithms on a logarithmic axis */
    double from, to;  /* pixels */
};

static double warp(const struct scale *s, double value)
{
    return s->axis->logarithmic ? log10(value) : value;
}

static void include(struct scale *s, double value)
{
    if (isfinite(value = warp(s, value))) {
        s->low = fmin(s->low, value);
        s->high = fmax(s->high, value);
    }
}

/* Widens the range, by enough for its ticks to differ. */
static void pad(struct scale *s, bool from_zero)
{
    double least = s->axis->logarithmic         ? 0.3
                   : s->axis->unit == UNIT_TIME ? 3600
                   : s->axis->unit == UNIT_NUMBER && s->high > s->low
                       ? 0.2 * fabs(s->high)
                       : fmax(1, 0.2 * fabs(s->high));

    if (!(s->low <= s->high))
        s->low = s->high = 0, least = 1;
    from_zero =
        (from_zero || s->axis->unit == UNIT_PERCENT) && !s->axis->logarithmic && s->low >= 0;
    s->low = from_zero ? 0 : s->low;
    double margin = fmax((s->high - s->low) * 0.04, (least - (s->high - s->low)) / 2);

    s->low -= from_zero ? 0 : margin;
    s->high += margin;
}

static double pixel(const struct scale *s, double value)
{
    return s->from +
           (s->to - s->from) * fmin(fmax((warp(s, value) - s->low) / (s->high - s->low), 0), 1);
}

static double tick_step(const struct chart_axis *axis, double range, int most)
{
    static const double hours[] = { 0.25, 1, 3, 6, 12, 24, 48, 168, 336, 720, 2160, 8760 };
    double base = axis->unit == UNIT_BYTES || axis->unit == UNIT_RATE
                      ? pow(1024, floor(log(fmax(range, 1)) / log(1024)))
                      : 1;
    double step = base * pow(10, floor(log10(range / most / base)));

    for (int i = 0; axis->unit == UNIT_TIME && i < WEIR_COUNT_OF(hours); i++)
        if (range / (3600 * hours[i]) <= most)
            return 3600 * hours[i];
    step *= range / step <= most       ? 1
            : range / step <= 2 * most ? 2
            : range / step <= 5 * most ? 5
                                       : 10;
    return axis->unit == UNIT_COUNT ? fmax(step, 1) : step;
}

/* The page's script then keeps the time at the start of the element's text in the reader's zone. */
static void mark_time(FILE *out, const struct chart_axis *axis, double value)
{
    if (axis->unit == UNIT_TIME)
        fprintf(out, " data-seconds='%.0f'", value);
}

static void put_tick(FILE *out, const struct scale *s, const struct scale *other, double value)
{
    double at = pixel(s, value);
    struct chart_text label = chart_format(s->axis->unit, value);

    if (s->axis->unit == UNIT_TIME && s->high - s->low > 8 * 86400)
        label.text[10] = '\0';
    if (s->to < s->from)
        fprintf(out, "<path class='grid' d='M%.0f %.1fH%.0f'/><text x='%.0f' y='%.1f' class='end'",
                other->from, at, other->to, other->from - 6, at + 4);
    else
        fprintf(out, "<path class='grid' d='M%.1f %.0fV%.0f'/><text x='%.1f' y='%.0f'", at,
                other->from, other->to, at, other->from + 16);
    mark_time(out, s->axis, value);
    fprintf(out, ">%s</text>", label.text);
}

static double zone_offset(double seconds)
{
    struct tm parts = { 0 };

    localtime_r(&(time_t){ (time_t)seconds }, &parts);
    return (double)parts.tm_gmtoff;
}

static void put_ticks(FILE *out, const struct scale *s, const struct scale *other)
{
    bool narrow = s->axis->logarithmic && s->high - s->low < 0.7,
         timed = s->axis->unit == UNIT_TIME;
    double low = narrow ? pow(10, s->low) : s->low, high = narrow ? pow(10, s->high) : s->high;

    if (s->axis->logarithmic && !narrow) {
        for (int power = (int)floor(low); power <= high; power += 1 + (int)((high - low) / 8))
            for (int i = 0; i < (high - low < 3 ? 3 : 1); i++)
                if (power + log10(1 + i * i) >= low && power + log10(1 + i * i) <= high)
                    put_tick(out, s, other, pow(10, power) * (1 + i * i));
        return;
    }
    double step = tick_step(s->axis, high - low,
                            timed    ? (int)(s->to - s->from) / DATE_WIDTH
                            : narrow ? 4
                                     : 7);
    double first = ceil((low + (timed ? zone_offset(low) : 0)) / step);

    for (int i = 0; i < 16; i++) {
        double value = (first + i) * step - (timed ? zone_offset((first + i) * step) : 0);

        if (value <= high)
            put_tick(out, s, other, value);
    }
}

static void put_label(FILE *out, const char *attributes, double x, double y, const char *text)
{
    fprintf(out, "<text x='%.0f' y='%.0f' %s>", x, y, attributes);
    page_put_text(out, text);
    fputs("</text>", out);
}

static void put_tip(FILE *out, const struct chart *c, const struct chart_mark *m)
{
    fputs("<title", out);
    mark_time(out, &c->x, m->x);
    putc('>', out);
    page_put_text(out, c->kind >= CHART_BARS ? c->categories[(int)m->x] : SHOW(&c->x, m->x));
    fprintf(out, ": %s%s", c->kind == CHART_BOXES ? "median " : "", SHOW(&c->y, m->y));
    if (c->kind == CHART_BOXES)
        fprintf(out, ", quartiles %s to %s", SHOW(&c->y, m->spread[1]), SHOW(&c->y, m->spread[2]));
    if (c->kind == CHART_INTERVALS)
        fprintf(out, ", from %s to %s", SHOW(&c->y, m->spread[0]), SHOW(&c->y, m->spread[3]));
    if (m->count > 1)
        fprintf(out, " (n = %.0f)", m->count);
    fputs("</title>", out);
}

static void put_mark(FILE *out, const struct chart *c, const struct chart_mark *m,
                     const struct scale *x, const struct scale *y)
{
    double width = fmin((x->to - x->from) / (x->high - x->low) * 0.38, 34);
    double left = pixel(x, m->x) + (c->series[1] ? m->series - 1 : -0.5) * width,
           top = pixel(y, m->y);

    if (c->kind == CHART_INTERVALS)
        fprintf(out, "<path class='s%d box' d='M%.1f %.1fh12m-6 0V%.1fm-6 0h12'/>", m->series,
                pixel(x, m->x) - 6, pixel(y, m->spread[0]), pixel(y, m->spread[3]));
    if (c->kind < CHART_BARS || c->kind == CHART_INTERVALS) {
        fprintf(out, "<circle class='s%d%s' cx='%.0f' cy='%.0f' r='%s'>", m->series,
                c->kind == CHART_STEPS ? " spot" : "", pixel(x, m->x), top,
                c->kind != CHART_DOTS || m->label ? "5" : "2.5");
        put_tip(out, c, m);
        fputs("</circle>", out);
        return;
    }
    fprintf(out, "<path class='s%d %s' d='", m->series, c->kind == CHART_BARS ? "bar" : "box");
    if (c->kind == CHART_BARS)
        fprintf(out, "M%.1f %.0fV%.1fh%.1fV%.0f", left + 1, y->from, top, width - 2, y->from);
    else
        fprintf(out, "M%.1f %.1fV%.1fh%.1fV%.1fzM%.1f %.1fh%.1fM%.1f %.1fV%.1fM%.1f %.1fV%.1f",
                left + 1, pixel(y, m->spread[1]), pixel(y, m->spread[2]), width - 2,
                pixel(y, m->spread[1]), left + 1, top, width - 2, left + width / 2,
                pixel(y, m->spread[0]), pixel(y, m->spread[1]), left + width / 2,
                pixel(y, m->spread[2]), pixel(y, m->spread[3]));
    fputs("'>", out);
    put_tip(out, c, m);
    fputs("</path>", out);
}

struct box {
    double left, right, middle;
};

static bool overlaps(const struct box *box, const struct box *others, int64_t count)
{
    for (const struct box *other = others; other < others + count; other++)
        if (box->left < other->right && other->left < box->right &&
            fabs(box->middle - other->middle) < LINE_HEIGHT)
            return true;
    return false;
}

/* Each label takes the nearest free place beside its dot: right, left, and then lines below. */
static void put_dot_labels(FILE *out, const struct chart *c, const struct scale *x,
                           const struct scale *y)
{
    WEIR_ARRAY(struct box) taken = { 0 };

    WEIR_EACH (m, &c->marks)
        if (m->label)
            *weir_push(&taken) =
                (struct box){ pixel(x, m->x) - 5, pixel(x, m->x) + 5, pixel(y, m->y) };
    WEIR_EACH (m, &c->marks) {
        for (int place = 0; m->label && place < 2 * HEIGHT / LINE_HEIGHT; place++) {
            double width = LETTER_WIDTH * (double)strlen(m->label);
            double left = pixel(x, m->x) + (place % 2 ? -LABEL_GAP - width : LABEL_GAP);
            int drop = place / 2 * LINE_HEIGHT;
            struct box box = { left, left + width, pixel(y, m->y) + drop };

            if (box.left < x->from || box.right > x->to + RIGHT ||
                overlaps(&box, taken.at, taken.count))
                continue;
            put_label(out, place % 2 ? "class='end axis'" : "class='start axis'",
                      place % 2 ? box.right : box.left, box.middle + 4, m->label);
            if (drop > 0)
                fprintf(out, "<path class='leader' d='M%.1f %.1fL%.1f %.1f'/>", pixel(x, m->x),
                        pixel(y, m->y), place % 2 ? box.right + 2 : box.left - 2, box.middle);
            *weir_push(&taken) = box;
            break;
        }
    }
    free(taken.at);
}

static void put_steps(FILE *out, const struct chart *c, int series, const struct scale *x,
                      const struct scale *y)
{
    bool started = false;

    WEIR_EACH (m, &c->marks) {
        if (m->series != series)
            continue;
        if (!started)
            fprintf(out, "<path class='s%d line' d='M%.1f %.0f", series, pixel(x, m->x),
                    c->kind == CHART_TIMELINE ? pixel(y, m->y) : y->from);
        fprintf(out, "H%.1fV%.1f", pixel(x, m->x), pixel(y, m->y));
        started = true;
    }
    if (started && c->kind == CHART_TIMELINE)
        fputs("'/>", out);
    else if (started)
        fprintf(out, "H%.0f'/>", x->to);
}

/* From 1 to SHADES over three decades, and 0 for nothing. */
static int shade_of(double value, double most)
{
    return value > 0 ? (int)fmax(1, SHADES + floor(log10(value / most) * (SHADES - 1) / 3 + 0.5))
                     : 0;
}

/* One path for each shade, in which neighbours are one stroke, keeps a full grid small. */
static void put_shade(FILE *out, const struct chart_cells *cells, int series, int shade,
                      double most)
{
    fprintf(out, "<path class='s%d cells' opacity='%.2f' d='", series, 0.85 * shade / SHADES);
    for (int row = 0; row < cells->rows; row++) {
        const double *values = cells->values[series] + (ptrdiff_t)row * cells->columns;

        for (int first = 0, end; first < cells->columns; first = end + (end == first)) {
            for (end = first; end < cells->columns && shade_of(values[end], most) == shade;)
                end++;
            if (end > first)
                fprintf(out, "M%d %d.5h%d", first, row, end - first);
        }
    }
    fputs("'/>", out);
}

static void put_cells(FILE *out, const struct chart_cells *cells, const struct scale *x,
                      const struct scale *y)
{
    double most = 0;

    for (int i = 0; i < 2 * cells->rows * cells->columns; i++)
        most = fmax(most, cells->values[i % 2][i / 2]);
    fprintf(out, "<g transform='translate(%.0f %.0f) scale(%f %f)'>", x->from, y->from,
            (x->to - x->from) / cells->columns, (y->to - y->from) / cells->rows);
    for (int shade = 1; shade <= SHADES; shade++)
        for (int series = 0; series < 2; series++)
            put_shade(out, cells, series, shade, most);
    fputs("</g>", out);
}

/* A long name is cut to the room of two, and its neighbours take the other line. */
static void put_category(FILE *out, const struct chart *c, int index, const struct scale *x,
                         const struct scale *y)
{
    int room = (int)((x->to - x->from) / (x->high - x->low) / SMALL_LETTER_WIDTH), longest = 0;
    char label[sizeof(c->categories[0])];

    for (int i = 0; i < x->high; i++)
        longest = (int)fmax(longest, (double)strlen(c->categories[i]));
    snprintf(label, sizeof(label), "%.*s", 2 * room - 2, c->categories[index]);
    put_label(out, 4 * longest > 3 * room ? "class='small'" : "", pixel(x, index),
              y->from + (longest > room ? 12 + index % 2 * 11 : 16), label);
}

static void put_frame(FILE *out, const struct chart *c, const struct scale *x,
                      const struct scale *y)
{
    double legend_x = x->from;

    put_ticks(out, y, x);
    if (c->kind < CHART_BARS)
        put_ticks(out, x, y);
    for (int i = 0; c->kind >= CHART_BARS && i < x->high; i++)
        put_category(out, c, i, x, y);
    put_label(out, "class='axis'", (x->from + x->to) / 2, HEIGHT - 8, c->x.title);
    put_label(out, "class='axis' transform='rotate(-90)'", -(y->from + y->to) / 2, 13, c->y.title);
    for (int i = 0; i < CHART_SERIES; i++) {
        if (!c->series[i])
            continue;
        fprintf(out, "<circle class='s%d' cx='%.0f' cy='12' r='5'/>", i, legend_x + 5);
        put_label(out, "class='start'", legend_x + 14, 16, c->series[i]);
        legend_x += 30 + 6.6 * (double)strlen(c->series[i]);
    }
}

static void put_chart(FILE *out, const struct chart *c, int width)
{
    struct scale x = { &c->x, INFINITY, -INFINITY, LEFT, width - RIGHT };
    struct scale y = { &c->y, INFINITY, -INFINITY, HEIGHT - BOTTOM, TOP };

    if (c->marks.count == 0 && c->kind != CHART_CELLS) {
        put_label(out, "", (x.from + x.to) / 2, HEIGHT / 2.0, "Too few runs for this figure");
        return;
    }
    WEIR_EACH (m, &c->marks) {
        include(&x, m->x);
        include(&y, m->y);
        for (int i = 0; i < 4 && c->kind >= CHART_BOXES; i++)
            include(&y, m->spread[i]);
    }
    WEIR_EACH (level, &c->levels)
        include(&y, level->y);
    pad(&x, false);
    pad(&y, true);
    if (c->kind == CHART_CELLS) {
        x.low = y.low = 0;
        x.high = c->cells.right;
        y.high = c->cells.top;
    }
    if (c->kind >= CHART_BARS)
        for (x.low = -0.5, x.high = 0.5;
             x.high < CHART_CATEGORIES - 1 && *c->categories[(int)(x.high + 1)];)
            x.high++;
    WEIR_EACH (band, &c->bands)
        if (band->to >= x.low && band->from <= x.high)
            fprintf(out, "<path class='band' d='M%.1f %dH%.1fV%.0fH%.1f'/>", pixel(&x, band->from),
                    TOP, pixel(&x, band->to) + 1, y.from, pixel(&x, band->from));
    put_frame(out, c, &x, &y);
    if (c->kind == CHART_CELLS)
        put_cells(out, &c->cells, &x, &y);
    for (int series = 0;
         series < CHART_SERIES && (c->kind == CHART_STEPS || c->kind == CHART_TIMELINE); series++)
        put_steps(out, c, series, &x, &y);
    WEIR_EACH (m, &c->marks)
        if (c->kind != CHART_TIMELINE)
            put_mark(out, c, m, &x, &y);
    put_dot_labels(out, c, &x, &y);
    WEIR_EACH (level, &c->levels)
        fprintf(out, "<path class='level' d='M%.1f %.1fH%.1f'/>", pixel(&x, level->from),
                pixel(&y, level->y), pixel(&x, level->to));
}

void chart_put_svg(FILE *out, const char *title, const struct chart *charts, int count, bool wide,
                   bool stands_alone)
{
    int width = wide ? 2 * WIDTH : WIDTH, top = stands_alone ? TITLE_HEIGHT : 0;

    fprintf(
        out,
        "<svg xmlns='http://www.w3.org/2000/svg' class='chart%s' role='img' viewBox='0 0 %d %d' "
        "aria-label='",
        count * width > WIDTH ? " broad" : "", count * width, top + HEIGHT);
    page_put_text(out, title);
    fputs("'>", out);
    if (stands_alone) {
        fprintf(out, "<style>%s</style><rect class='paper' width='100%%' height='100%%'/>",
                page_chart_style);
        put_label(out, "class='start axis'", 8, 18, title);
    }
    for (int i = 0; i < count; i++) {
        fprintf(out, "<g transform='translate(%d %d)'>", i * width, top);
        put_chart(out, &charts[i], width);
        fputs("</g>", out);
    }
    fputs("</svg>\n", out);
}

void chart_release(struct chart *chart)
{
    free(chart->marks.at);
    free(chart->bands.at);
    free(chart->levels.at);
}
