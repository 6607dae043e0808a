#include "pool/serve/access.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/fail.h"

bool access_is_administrator(int64_t uid)
{
    return uid == 0 || uid == geteuid();
}

bool access_read_export(const char *export, char name[EXPORT_NAME_BYTES], struct peer *peer)
{
    size_t length = peer->uid < 0 ? strcspn(export, TOKEN_SEPARATOR) : strlen(export);
    const char *token = export + length + (export[length] != '\0');

    if (length >= EXPORT_NAME_BYTES || strlen(token) >= VOLUME_TOKEN_BYTES)
        return false;
    snprintf(name, EXPORT_NAME_BYTES, "%.*s", (int)length, export);
    memset(peer->token, 0, VOLUME_TOKEN_BYTES);
    strcpy(peer->token, token);
    return true;
}

/* Takes the same time wherever they differ. */
static bool tokens_match(const char *shown, const char *secret)
{
    volatile unsigned char difference = 0;

    for (int i = 0; i < VOLUME_TOKEN_BYTES; i++)
        difference |= shown[i] ^ secret[i];
    return difference == 0;
}

const char *access_refusal(const struct peer *peer, const struct volume_settings *volume)
{
    if (peer->uid >= 0)
        return peer->uid == volume->owner_uid || access_is_administrator(peer->uid)
                   ? NULL
                   : "it belongs to another user";
    if (!peer->encrypted)
        return "TCP needs TLS";
    return volume->token[0] && tokens_match(peer->token, volume->token)
               ? NULL
               : "the token is not its own";
}

int access_make_token(char token[VOLUME_TOKEN_BYTES], struct weir_error *err)
{
    uint64_t bits[2];

    if (getentropy(bits, sizeof(bits)) < 0)
        return weir_fail_errno(err, -errno, "getentropy", "make a token");
    memset(token, 0, VOLUME_TOKEN_BYTES);
    snprintf(token, VOLUME_TOKEN_BYTES, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return 0;
}
