/* The readers, on files as people save them. */
#include "unit.h"

#include <stdio.h>

#include "pool/sim/trace.h"

#define BOM "\xef\xbb\xbf"

/* Each holds a read of 4 KiB at 1 MiB and, 2.5 ms later, a write of 8 KiB at 512. */
static const struct {
    enum trace_format format;
    const char *name, *text;
} SOUND[] = {
    { TRACE_CSV, "a.csv", "0.5,114,1,4096,1048576,0.1,4096\n3.0,9,0,8192,512,3.1,8192\n" },
    { TRACE_CSV, "A.CSV.GZ", BOM "0.5,114,1,4096,1048576\r\n\r\n,,,,\r\n3,9,0,8192,512" },
    { TRACE_CSV, "a.csv",
      "Week 12\nts,latency,op,size,offset\n0.5,,1,4096,1048576\r3,,0,8192,512" },
    { TRACE_CSV, "a.csv", "\"0.5\"; \"1,5\"; \"1\"; \"4096\"; \"1048576\"\n3; 9; 0; 8192; 512\n" },
    { TRACE_CSV, "a.csv", "3,9,0.0,8192.0,512\n# late\n0.5,114,1,4096,1048576\n" },
    { TRACE_BYTES, "a.trace", "0.5 0 1048576 4096 1\n3.000 0 512 8192 0\n" },
    { TRACE_BYTES, "a.Trace",
      BOM "# from db1\n  0.5\t0  1048576 4096 1 \r\n3 0 512 8192 0 # last" },
    { TRACE_DISKSIM, "a.disksim", "time dev sector n op\n500000 0 2048 8 1\n3000000 0 1 16 0" },
    { TRACE_BLKPARSE, "a.blkparse",
      "Input file sda.blktrace.0 added\n"
      "  8,0  0  1  0.000400000  40  Q   R 2048 + 8 [a b]\n"
      "  8,0  0  2  0.000450000  40  U   N [a b] 1\n"
      "  8,0  0  3  0.000500000  40  D  RS 2048 + 8 [a b]\n"
      "  8,0  0  4  0.000600000  40  D FWS [kworker/0:1H]\n"
      "  8,0  0  5  0.000700000  40  D   D 4096 + 64 [fstrim]\n"
      "  8,0  0  6  0.000800000  40  D   R 36 (12 00 00 00 24 00 ..) [udev]\n"
      "  8,0  0  7  0.003000000  40  D WFS 1 + 16 [a b]\n"
      "  8,0  0  8  0.003100000   0  C WFS 1 + 16 [0]\n"
      "CPU0 (8,0):\n Reads Queued: 1, 4KiB Writes Queued: 0, 0KiB\n" },
};

static const uint8_t RECORDS[96] = {
    [5] = 0x10,  [12] = 0x28, [15] = 1, [17] = 8, [24] = 100,              /* READ(10) */
    [44] = 0x35, [47] = 1,                                                 /* SYNCHRONIZE CACHE */
    [69] = 0x20, [76] = 0x8a, [79] = 1, [80] = 1, [88] = 0x28, [89] = 0x0a /* WRITE(16) */
};

static void expect_the_pair(const char *name, const void *bytes, int64_t size_bytes,
                            enum trace_format format)
{
    struct weir_error err;
    struct trace *trace;

    if (trace_parse(name, TRACE_AUTO, bytes, size_bytes, &trace, &err) < 0)
        fail_msg("%s", err.text);
    const struct access *a = trace->accesses.at;

    assert_int_equal(trace->format, format);
    assert_int_equal(trace->accesses.count, 2);
    assert_true(a[0].time_ns == 0 && a[0].offset_bytes == MIB && a[0].bytes == 4096 && !a[0].write);
    assert_true(a[1].time_ns == 2500000 && a[1].offset_bytes == 512 && a[1].bytes == 8192 &&
                a[1].write);
    assert_int_equal(trace->period_ns, 5000000);
    trace_destroy(trace);
}

static void every_spelling_is_known_by_name_and_by_content(void **state)
{
    (void)state;
    for (int i = 0; i < WEIR_COUNT_OF(SOUND); i++) {
        int64_t size_bytes = (int64_t)strlen(SOUND[i].text);

        expect_the_pair(SOUND[i].name, SOUND[i].text, size_bytes, SOUND[i].format);
        expect_the_pair("my.csv.d/input", SOUND[i].text, size_bytes, SOUND[i].format);
    }
    expect_the_pair("a.vscsi", RECORDS, sizeof(RECORDS), TRACE_VSCSI);
    expect_the_pair("input", RECORDS, sizeof(RECORDS), TRACE_VSCSI);
}

static void expect_refusal(const char *name, const void *bytes, size_t size_bytes,
                           const char *words)
{
    struct weir_error err;
    struct trace *trace;

    assert_true(trace_parse(name, TRACE_AUTO, bytes, (int64_t)size_bytes, &trace, &err) < 0);
    if (!strstr(err.text, words))
        fail_msg("'%s' lacks '%s'", err.text, words);
}

static void a_refusal_names_the_file_the_line_and_the_cause(void **state)
{
    static const char *const cases[][3] = {
        { "a.csv", "", "a.csv: the file is empty" },
        { "a.csv", "time,size\n", "a.csv: holds no read or write" },
        { "a.csv", "0,1,1,4096,0\r\n\r\n1,1,1,4096\r\n", "a.csv:3: 4 of 5 columns" },
        { "a.csv", "0,1,1,4096,0\ntime,a,b,c,d\n", "a.csv:2: the time, 'time'," },
        { "a.csv", "x0,1,1,4096,0\n0,1,1,4096,0\n", "a.csv:1: the time, 'x0'," },
        { "a.csv", "0,5;1;1;4096;0\n", "the time, '0,5'," },
        { "a.csv", "#VALUE!,1,1,4096,0\n", "the time, '#VALUE!'," },
        { "a.csv", "nan,1,1,4096,0\n", "the time, 'nan'," },
        { "a.csv", "0,1,2,4096,0\n", "the direction, '2'," },
        { "a.csv", "0,1,1,4096,1.15628E+10\n", "the address, '1.15628E+10'," },
        { "a.trace", "0 0 -4096 4096 1\n", "the address, '-4096'," },
        { "a.trace", "0 0 0 67109376 1\n", "the size, '67109376'," },
        { "a.trace", "938513000 4 264719034 16 0\n", "format=disksim" },
        { "a.disksim", "0 0 99999999999999999999 8 1\n", "a.disksim:1: the address" },
        { "a.blkparse", "8,0 0 1 0.1 40 Q R 8 + 8 [a]\n", "with the action D" },
        { "a.blkparse", "\n8,0 0 1 0.1 40 D R 8 +", "a.blkparse:2: the event lacks" },
        { "notes", "Dear reader\n", "notes: not a block trace" },
    };
    char long_line[5000];

    (void)state;
    for (int i = 0; i < WEIR_COUNT_OF(cases); i++)
        expect_refusal(cases[i][0], cases[i][1], strlen(cases[i][1]), cases[i][2]);
    expect_refusal("a.csv",
                   "\xff\xfe"
                   "0\0,\0",
                   6, "UTF-16");
    expect_refusal("a.csv", memset(long_line, '1', sizeof(long_line)), sizeof(long_line),
                   "a.csv:1: longer than");
    expect_refusal("a.vscsi", RECORDS, sizeof(RECORDS) - 1, "a.vscsi: record 3: it is cut short");
    expect_refusal("a.vscsi", RECORDS + 1, 32, "record 1: its version");
}

static void whole_seconds_are_spread_and_keep_their_order(void **state)
{
    char text[8192], *end = text;
    struct trace *trace;

    (void)state;
    for (int i = 0; i < 200; i++)
        end += sprintf(end, "%d,0,1,4096,%d\n", i / 100 * 1000, (200 - i) * 4096);
    assert_int_equal(trace_parse("a.csv", TRACE_AUTO, text, end - text, &trace, NULL), 0);
    for (int i = 1; i < 200; i++) {
        const struct access *a = &trace->accesses.at[i];

        assert_int_equal(a->offset_bytes, (200 - i) * 4096);
        assert_in_range(a->time_ns - a[-1].time_ns, 1, 100 * MILLISECOND_NS);
    }
    assert_in_range(trace->period_ns, 1900 * MILLISECOND_NS, 2100 * MILLISECOND_NS);
    trace_destroy(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_is_known_by_name_and_by_content),
        cmocka_unit_test(a_refusal_names_the_file_the_line_and_the_cause),
        cmocka_unit_test(whole_seconds_are_spread_and_keep_their_order),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
