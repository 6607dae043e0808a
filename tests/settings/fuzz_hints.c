/* Fuzzes the reader of hints files: whatever it accepts must print as it can be read again. */
#include "fuzz.h"
#include "settings/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    char *text = strndup((const char *)bytes, size_bytes), value[WEIR_OPTION_TEXT_BYTES];
    struct settings settings;
    struct weir_error err;

    weir_options_reset(settings_options, &settings);
    settings_apply_text(&settings, "fuzz", text, &err);
    for (const struct weir_option *option = settings_options; option->name; option++) {
        weir_option_format(option, &settings, value);
        if (value[0] && weir_option_parse(option, value, &settings, &err) < 0)
            abort();
    }
    free(text);
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(void)
{
    static const char hints[] =
        "cb_buffer_size = 4MiB # why\r\nweir_method map\nweir_disable *.h5\n";

    damage_and_parse(hints, strlen(hints));
    return EXIT_SUCCESS;
}
#endif
