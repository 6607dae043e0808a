/* Built for each codec, since a folder may outlive a build with the other. */
#include "unit.h"

#include "mem/base/codec.h"

static void sums_are_crc32c(void **state)
{
    (void)state;
    assert_int_equal(codec_sum(0, "123456789", 9), 0xe3069283);
    assert_int_equal(codec_sum(codec_sum(0, "1234", 4), "56789", 5), 0xe3069283);
    assert_int_equal(codec_sum(7, "", 0), 7);
}

static void parity_is_xor(void **state)
{
    static _Alignas(64) char bytes[4][192];
    char *buffers[] = { bytes[0], bytes[1], bytes[2], bytes[3] };

    (void)state;
    for (size_t i = 0; i < sizeof(bytes); i++)
        ((char *)bytes)[i] = (char)dice(0, 255);
    codec_xor(buffers, 4, sizeof(bytes[0]));
    for (size_t i = 0; i < sizeof(bytes[0]); i++)
        assert_int_equal(bytes[0][i] ^ bytes[1][i] ^ bytes[2][i], bytes[3][i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(sums_are_crc32c),
                                        cmocka_unit_test(parity_is_xor) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
