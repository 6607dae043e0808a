/* Fuzzes the reader of profiles: one that nobody asked for must never make a memory file. */
#include "fuzz.h"
#include "settings/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    struct settings settings = { 0 };
    struct profile profile;
    struct weir_error err;
    int rc = profile_parse(&profile, "fuzz", strndup((const char *)bytes, size_bytes), "app", &err);
    struct profile_effect effect =
        profile_apply(&profile, (const char *[]){ "/a b/c.h5", NULL }, &settings);

    if (settings.mem || settings.mem_pattern[0] || (rc < 0 && effect.applied))
        abort();
    profile_release(&profile);
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(void)
{
    static const char sound[] =
        "weir-profile 1\r\n# why\n[app /a b/*.h[45]] # x\n"
        "striping_factor = 4 # y\nweir_mem true\n[* */c.h#]\nweir_method=direct\n";

    damage_and_parse(sound, strlen(sound));
    return EXIT_SUCCESS;
}
#endif
