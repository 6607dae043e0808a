/* Who may open which volume. On a Unix socket the peer's uid decides. Over TCP nbdkit cannot tell
 * us who the TLS peer is, so the export's name there is NAME:TOKEN, with the volume's secret. */
#ifndef WEIR_POOL_ACCESS_H
#define WEIR_POOL_ACCESS_H

#include <weir/error.h>

#include "pool/engine/settings.h"

#define TOKEN_SEPARATOR ":"

struct peer {
    int64_t uid; /* -1 over TCP */
    bool encrypted;
    char token[VOLUME_TOKEN_BYTES]; /* as it showed it, padded with zeros */
};

/* Root, and the user that this process runs as. */
bool access_is_administrator(int64_t uid);

/* Splits an export's name into that of a volume or a snapshot and, over TCP, the peer's token.
 * False if it cannot be any volume's. */
bool access_read_export(const char *export, char name[EXPORT_NAME_BYTES], struct peer *peer);

/* NULL if the peer may use the volume; or else the reason, which holds no secret. */
const char *access_refusal(const struct peer *peer, const struct volume_settings *volume);

int access_make_token(char token[VOLUME_TOKEN_BYTES], struct weir_error *err);

#endif
