/* A profile: settings for the files of each program. docs/profiles.md gives the format.
 *
 * It fills in only what the user has not set. The settings of memory files change when data is
 * durable, so they count only in a profile that the user asked for by name. */
#ifndef WEIR_SETTINGS_PROFILE_H
#define WEIR_SETTINGS_PROFILE_H

#include <stdbool.h>

#include "settings/settings.h"

#define PROFILE_MAGIC "weir-profile"
#define PROFILE_VERSION 1

/* The first names the profile. It was asked for if the second names the same. */
#define PROFILE_VARIABLE "WEIR_PROFILE"
#define PROFILE_ASKED_VARIABLE "WEIR_PROFILE_ASKED"

struct profile_entry {
    const char *files; /* for profile_matches */
    const struct weir_option *option;
    const char *value;
};

/* The entries for one program. Start from { 0 }. */
struct profile {
    char *text;
    struct profile_entry *entries;
    int count;
    bool asked;
};

/* Takes `text` over. After an error the profile has no entries. */
int profile_parse(struct profile *profile, const char *origin, char *text, const char *program,
                  struct weir_error *err);
int profile_load(struct profile *profile, const char *path, const char *program,
                 struct weir_error *err);

/* Whether the user gave the profile that the environment names. */
bool profile_is_asked_for(void);

/* This program's part of the profile that the environment names, if it names one. */
int profile_load_own(struct profile *profile, struct weir_error *err);
void profile_release(struct profile *profile);

/* As a glob. In one without brackets, '#' also stands for a number. */
bool profile_matches(const char *files, const char *text);

struct profile_effect {
    uint64_t applied; /* a bit for each row of settings_options */
    bool withheld;    /* it would have made a memory file, had it been asked for */
};

/* For one file, which a heading may name by any of `spellings`. That list ends with NULL. */
struct profile_effect profile_apply(const struct profile *profile, const char *const *spellings,
                                    struct settings *settings);

#endif
