#define _DEFAULT_SOURCE
#include "runtime/arena.h"

#include <stdint.h>
#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#ifdef CHECK_INVARIANTS
enum { SMALLEST_BLOCK = 0, KEEPS_BLOCKS = false };
#else
enum { SMALLEST_BLOCK = 256 * 1024, KEEPS_BLOCKS = true };
#endif

struct ArenaBlock {
    ArenaBlock *below;
    size_t bytes;
};

void arena_open(Arena *arena) {
    arena->top = (ArenaMark){NULL, arena->built_in, arena->built_in + ARENA_BUILT_IN_BYTES};
    arena->spare = NULL;
    arena->failed = false;
}

static void free_spares_smaller_than(Arena *arena, size_t bytes) {
    while (arena->spare && arena->spare->bytes < bytes) {
        ArenaBlock *block = arena->spare;
        arena->spare = block->below;
        free(block);
    }
}

void arena_release(Arena *arena, ArenaMark mark) {
    while (arena->top.block != mark.block) {
        ArenaBlock *block = arena->top.block;
        arena->top.block = block->below;
        block->below = arena->spare;
        arena->spare = block;
    }
    arena->top = mark;
    if (!KEEPS_BLOCKS) free_spares_smaller_than(arena, SIZE_MAX);
}

void arena_close(Arena *arena) {
    arena_release(arena, (ArenaMark){0});
    free_spares_smaller_than(arena, SIZE_MAX);
}

/* Large solves hop all over their memory, and small pages would cost them faults and address translations. */
static void ask_for_huge_pages(void *block, size_t bytes) {
#ifdef MADV_HUGEPAGE
    enum { HUGE_PAGE = 2 << 20 };
    const size_t lead = -(uintptr_t)block % HUGE_PAGE;
    if (bytes > 2 * HUGE_PAGE) madvise((char *)block + lead, bytes - lead, MADV_HUGEPAGE);
#else
    (void)block, (void)bytes;
#endif
}

void *arena_take_from_new_block(Arena *arena, size_t bytes) {
    if (KEEPS_BLOCKS) bytes = (bytes + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    free_spares_smaller_than(arena, bytes);
    ArenaBlock *block = arena->spare;
    if (block) {
        arena->spare = block->below;
    } else {
        const size_t capacity = bytes > SMALLEST_BLOCK ? bytes : SMALLEST_BLOCK;
        block = malloc(sizeof *block + ARENA_ALIGNMENT + capacity);
        if (!block) {
            arena->failed = true;
            return NULL;
        }
        block->bytes = capacity;
        ask_for_huge_pages(block, capacity);
    }
    block->below = arena->top.block;
    char *start = (char *)(block + 1);
    start += ARENA_ALIGNMENT - (uintptr_t)start % ARENA_ALIGNMENT;
    arena->top = (ArenaMark){block, start + bytes, start + block->bytes};
    return start;
}
