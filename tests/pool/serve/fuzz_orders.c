/* Fuzzes the control socket's messages. What is accepted must be in range, and come back the same
 * from its own encoding. */
#include "fuzz.h"
#include "pool/serve/order.h"

static void require(bool condition)
{
    if (!condition)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    struct volume_settings settings = { 0 };
    struct weir_error err = { "" };
    struct order order, again;

    if (order_decode((const char *)bytes, size_bytes, &order, &err) < 0) {
        require(err.text[0] != '\0');
        return 0;
    }
    order_apply(&order, &settings);
    require(memchr(order.name, '\0', sizeof(order.name)) && order.verb <= ORDER_TOKEN);
    require(settings.size_bytes >= 0 && settings.parts >= 0 && settings.owner_uid >= 0);
    require(order.parts == ORDER_UNSET || order.parts == settings.parts);
    char *text = order_encode(&order);

    require(strlen(text) < ORDER_MOST_BYTES && order_decode(text, strlen(text), &again, &err) == 0);
    char *text_again = order_encode(&again);

    require(strcmp(text, text_again) == 0);
    free(text);
    free(text_again);
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(void)
{
    static const char sound[] =
        "{\"version\":1,\"verb\":\"set\",\"name\":\"caf\\u00e9\",\"size_bytes\":1048576,"
        "\"parts\":2147483647,\"lend\":1,\"owner_uid\":1000}";
    static const char *const refused[] = {
        "",
        "[]",
        "{\"version\":2,\"verb\":\"status\",\"name\":\"\"}",
        "{\"version\":1,\"verb\":\"format\",\"name\":\"\"}",
        "{\"version\":1,\"verb\":\"set\",\"name\":\"a\\u0000b\"}",
        "{\"version\":1,\"verb\":\"set\",\"name\":\"a\",\"parts\":2147483648}",
        "{\"version\":1,\"verb\":\"set\",\"name\":\"a\",\"owner_uid\":-1}",
        "{\"version\":1,\"verb\":\"set\",\"name\":\"a\",\"lend\":\"1\"}",
        "{\"version\":1,\"verb\":\"set\",\"name\":\"a\",\"token\":0}",
    };
    struct order order;

    require(order_decode(sound, strlen(sound), &order, NULL) == 0);
    require(order.size_bytes == 1048576 && order.borrow == ORDER_UNSET);
    for (size_t i = 0; i < sizeof(refused) / sizeof(*refused); i++)
        require(order_decode(refused[i], strlen(refused[i]), &order, NULL) < 0);
    damage_and_parse(sound, strlen(sound));
    return EXIT_SUCCESS;
}
#endif
