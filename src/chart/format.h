/* Numbers as people read them. */
#ifndef WEIR_CHART_FORMAT_H
#define WEIR_CHART_FORMAT_H

enum chart_unit {
    UNIT_TEXT,
    UNIT_NUMBER,
    UNIT_COUNT,
    UNIT_ID,
    UNIT_BYTES,
    UNIT_RATE, /* bytes a second */
    UNIT_SECONDS,
    UNIT_PERCENT,
    UNIT_FACTOR,
    UNIT_CORE_HOURS,
    UNIT_TIME /* seconds since 1970, shown in the process's time zone */
};

/* Returned by value, so that it can be an argument of printf. */
struct chart_text {
    char text[48];
};

/* NaN is a dash. */
struct chart_text chart_format(enum chart_unit unit, double value);

#define CHART_TEXT(unit, value) chart_format(unit, (double)(value)).text
#define CHART_COUNT(count) CHART_TEXT(UNIT_COUNT, count)
#define CHART_SIZE(bytes) CHART_TEXT(UNIT_BYTES, bytes)

#endif
