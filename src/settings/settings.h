/* The settings of the MPI-IO library. Knows no MPI, so that the launcher can list and check them.
 *
 * Each is a hint. Those named weir_* are also environment variables, in upper case.
 */
#ifndef WEIR_SETTINGS_SETTINGS_H
#define WEIR_SETTINGS_SETTINGS_H

#include <stdint.h>

#include "common/option.h"

#define MEMORY_PREFIX "mem:"

enum tristate {
    TRISTATE_AUTOMATIC,
    TRISTATE_ENABLE,
    TRISTATE_DISABLE
};
enum stats_format {
    STATS_OFF,
    STATS_TEXT,
    STATS_JSON
};

enum background_use {
    BACKGROUND_AUTO,
    BACKGROUND_NEVER,
    BACKGROUND_ALWAYS
};

/* The values of Cray's hint. A group lock would not keep the clients' caches coherent. */
enum write_lock_mode {
    LOCK_MODE_AUTOMATIC,
    LOCK_MODE_STANDARD,
    LOCK_MODE_GROUP,
    LOCK_MODE_LOCKAHEAD
};

enum transport {
    TRANSPORT_AUTO,
    TRANSPORT_MESSAGES,
    TRANSPORT_NONE
};

/* The table's column `scope`. */
enum scope {
    SCOPE_RANK, /* each rank's own, which it may change while the file is open */
    SCOPE_FILE, /* likewise, but rank 0's holds for all */
    SCOPE_OPEN, /* settled when the file is opened */
    SCOPE_JOB,  /* the process's; neither a hint nor a profile sets it */
};

/* Plain data, which one rank broadcasts. Arrays of two are for reads, then writes. */
struct settings {
    int method; /* enum weir_method */
    int network;
    int no_locks;
    int stats;      /* enum stats_format */
    int gpu;        /* enum tristate */
    int background; /* enum background_use */
    int buffer;     /* enum buffering */
    int defer_open;
    int required;
    int64_t ranks_per_node;
    char disable[WEIR_OPTION_TEXT_BYTES];

    int mem;
    int mem_writeback;  /* enum writeback */
    int mem_redundancy; /* enum redundancy */
    int mem_round_robin;
    int mem_keep;
    int mem_transport; /* enum transport */
    int64_t mem_budget_bytes, mem_expiry_ns;
    char mem_pattern[WEIR_OPTION_TEXT_BYTES], mem_dir[WEIR_OPTION_TEXT_BYTES];

    int aggregate[2]; /* enum tristate */
    int sieve[2];     /* enum tristate */
    int64_t sieve_bytes[2];
    int no_independent;
    int64_t cb_buffer_bytes;
    int64_t cb_nodes;
    char cb_config_list[WEIR_OPTION_TEXT_BYTES];
    int64_t co_ratio, nodes_multiplier;
    int write_lock_mode; /* enum write_lock_mode */
    int inherits_layout;
    int64_t striping_factor, overstriping_factor;
    int64_t striping_unit;
    int64_t start_iodevice;
    char file_perm[WEIR_OPTION_TEXT_BYTES];

    uint64_t chosen; /* the rows that the user set, in the environment or through ROMIO_HINTS */
};

extern const struct weir_option settings_options[];

static inline uint64_t settings_bit(const struct weir_option *option)
{
    return UINT64_C(1) << (option - settings_options);
}

/* Sets one hint. Keys that are not ours are ignored, as MPI requires. A bad value, or an unknown
 * key that starts with weir_, changes nothing and gives -EINVAL. */
int settings_set(struct settings *settings, const char *key, const char *value,
                 struct weir_error *err);

/* Copies the settings of one scope. */
void settings_copy(struct settings *to, const struct settings *from, enum scope scope);

/* The lines of a hints file, which it cuts up. Errors are as for settings_load. */
int settings_apply_text(struct settings *settings, const char *origin, char *text,
                        struct weir_error *err);

/* Errors are as for settings_load. */
int settings_apply_environment(struct settings *settings, struct weir_error *err);

/* The defaults, then the file that ROMIO_HINTS names (or /etc/romio-hints), then the environment.
 * Applies all that is sound; if anything is not, gives -EINVAL and describes the first such. */
int settings_load(struct settings *settings, struct weir_error *err);

#endif
