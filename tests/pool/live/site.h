/* A scratch folder to work in, with a pool of files named "pool", "0", "1" and so on. */
#ifndef WEIR_TESTS_POOL_SITE_H
#define WEIR_TESTS_POOL_SITE_H

#include "unit.h"

#include <errno.h>

#include "common/units.h"
#include "pool/live/live.h"

#define CHANNEL_BYTES (16 * MIB)

struct site {
    char folder[64];
    struct live_recipe recipe;
    struct live_setup setup;
    struct live *live;
    struct weir_error err;
    char notices[16384];
};

/* For cmocka. The recipe has four channels, and nothing is made yet. */
int site_enter(void **state);
int site_leave(void **state);
#define site_test(test) cmocka_unit_test_setup_teardown(test, site_enter, site_leave)

/* Shows the sentence if the call's result is not `expected`. */
#define assert_yields(site, call, expected) site_check(site, call, expected, __FILE__, __LINE__)
#define assert_done(site, call) assert_yields(site, call, 0)
void site_check(const struct site *site, int rc, int expected, const char *file, int line);

#define assert_says(text, words)                                                                   \
    (strstr(text, words) ? (void)0 : (void)assert_string_equal(text, words))

/* These fail the test if they fail. */
void site_create(struct site *site);
void site_open(struct site *site);
void site_close(struct site *site);
struct disk *site_attach(struct site *site, const char *name);
/* Attaches it too. */
struct disk *site_add(struct site *site, const char *name, int64_t size_bytes, int channels);

void site_put(const char *path, const void *bytes, int64_t size, int64_t offset);
void assert_holds(struct disk *disk, const void *expected, int64_t size, int64_t offset);

#endif
