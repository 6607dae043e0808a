/* The file of slots that hold a node's fragments. A process keeps what it has mapped of it, so a
 * slot that is used again costs neither fresh pages nor page faults. Thread-safe. */
#ifndef WEIR_MEM_NODE_ARENA_H
#define WEIR_MEM_NODE_ARENA_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SLAB_SLOTS = 256 /* that are mapped together, from slot 1 on */
};

struct arena;

/* Takes the descriptor over. NULL if memory is short. */
struct arena *arena_open(int fd);
void arena_close(struct arena *arena);

uint32_t arena_slot_count(const struct arena *arena);

/* NULL with errno if it cannot be mapped. Only the slot's first `backed_bytes` may be touched. */
char *arena_bytes(struct arena *arena, uint32_t slot, int64_t backed_bytes);

/* Whether the memory or the device has room for one more slot's pages, and some to spare. */
bool arena_has_room(struct arena *arena);

/* Gives a slot's bytes from low to high their pages, so that no store there can raise SIGBUS. */
int arena_back(struct arena *arena, uint32_t slot, int64_t low, int64_t high);
void arena_release(void *arena, uint32_t slot);

/* Releases all slots after the first `slot_count`. No other process may have the arena. */
void arena_cut(struct arena *arena, uint32_t slot_count);

/* What to hold if the user has not said. */
int64_t arena_default_budget(const struct arena *arena);

#endif
