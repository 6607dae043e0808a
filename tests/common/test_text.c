#include "unit.h"

#include <errno.h>

#include "common/option.h"
#include "common/text.h"
#include "common/units.h"

static void times_are_read_with_units(void **state)
{
    static const char *const refused[] = { "", "s", "5", "5x", "-1s", "nans", "1e30s" };
    static const char *const cases[][2] = {
        { "500ms", "500ms" },
        { "0.5 s", "500ms" },
        { "90s", "90s" },
        { "120min", "2h" },
    };
    int64_t ns;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(weir_duration_parse(cases[i][0], &ns), 0);
        assert_string_equal(weir_duration_format(ns).text, cases[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_true(weir_duration_parse(refused[i], &ns) < 0);
}

static void sizes_are_read_with_units(void **state)
{
    static const struct {
        const char *text;
        int rc;
        int64_t bytes;
    } cases[] = {
        { "0", 0, 0 },          { "4096", 0, 4096 },    { "4K", 0, 4096 },
        { "4MiB", 0, 4 << 20 }, { "4 mb", 0, 4 << 20 }, { "-1", 0, -1 },
        { "", -EINVAL, 0 },     { "4X", -EINVAL, 0 },   { "1.5M", -EINVAL, 0 },
        { "4Mi", -EINVAL, 0 },  { "8E", -ERANGE, 0 },   { "99999999999999999999", -ERANGE, 0 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t bytes = 0;

        assert_int_equal(weir_size_parse(cases[i].text, &bytes), cases[i].rc);
        if (cases[i].rc == 0)
            assert_int_equal(bytes, cases[i].bytes);
    }
}

static void sizes_are_written_with_units(void **state)
{
    (void)state;
    assert_string_equal(weir_size_format(1023).text, "1023 B");
    assert_string_equal(weir_size_format(1536).text, "1.5 KiB");
    assert_string_equal(weir_size_format(64 * MIB).text, "64 MiB");
    assert_string_equal(weir_size_format(INT64_MAX).text, "8 EiB");
}

static void the_nearest_word_is_found(void **state)
{
    static const char *const words[] = { "plain", "sieve", "map", NULL };

    (void)state;
    assert_int_equal(weir_text_distance("kitten", "SITTING"), 3);
    assert_string_equal(weir_text_nearest("seive", words), "sieve");
    assert_string_equal(weir_text_nearest("mmap", words), "map");
}

static void lists_are_split_at_commas(void **state)
{
    static const char *const names[] = { "a", "bc", "d", "", "", "e", "" };
    const struct weir_option_list list = { { "a,bc", "d", "", ",e," }, 4 };
    struct weir_option_cursor at = { 0 };

    (void)state;
    assert_false(weir_option_list_next(&(struct weir_option_list){ 0 }, &at));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_true(weir_option_list_next(&list, &at));
        assert_string_equal(at.name, names[i]);
    }
    assert_false(weir_option_list_next(&list, &at));
}

static void text_stays_text(void **state)
{
    char line[] = "a\x1b[2Jb\n", *json;
    size_t length;
    FILE *stream = open_memstream(&json, &length);

    (void)state;
    weir_text_put_json(stream, "\"a\\\n\xc3\xa9\xff\xed\xa0");
    fclose(stream);
    assert_string_equal(json, "\"\\\"a\\\\\\u000a\xc3\xa9\\ufffd\\ufffd\\ufffd\"");
    free(json);
    weir_text_defuse(line);
    assert_string_equal(line, "a?[2Jb?");
}

static void a_refusal_says_what_is_allowed(void **state)
{
    static const char *const modes[] = { "async", "close", "never", NULL };
    static const struct weir_option mode = { "mode", WEIR_OPT_CHOICE, .choices = modes },
                                    size = { "size", WEIR_OPT_NUMBER, .max = MIB },
                                    jobs = { "jobs", WEIR_OPT_NUMBER, .max = 8 },
                                    wait = { "wait", WEIR_OPT_DURATION, .min = MILLISECOND_NS,
                                             .max = SECOND_NS };
    static const struct {
        const struct weir_option *option;
        const char *text, *message;
    } cases[] = {
        { &mode, "sync", "mode: 'sync' is not one of its values (async, close, never)" },
        { &mode, "clsoe",
          "mode: 'clsoe' is not one of its values (async, close, never); the nearest is 'close'" },
        { &size, "big",
          "size: 'big' is not a number from 0 to 1048576, with or without a unit such as K, M or "
          "GiB" },
        { &jobs, "9", "jobs: '9' is not a number from 0 to 8" },
        { &wait, "5", "wait: '5' is not a time from 1ms to 1s, with a unit such as ms, s, m or h" },
    };
    struct weir_error err;
    int64_t field;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(weir_option_parse(cases[i].option, cases[i].text, &field, &err), -EINVAL);
        assert_string_equal(err.text, cases[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_with_units),
        cmocka_unit_test(times_are_read_with_units),
        cmocka_unit_test(sizes_are_written_with_units),
        cmocka_unit_test(the_nearest_word_is_found),
        cmocka_unit_test(lists_are_split_at_commas),
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(a_refusal_says_what_is_allowed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
