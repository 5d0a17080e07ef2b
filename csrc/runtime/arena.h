/* Scratch memory with stack discipline. Blocks are kept for reuse, so a batch allocates only while its
 * problems grow, and a small problem fits the built-in block and never allocates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { ARENA_ALIGNMENT = 64, ARENA_BUILT_IN_BYTES = 24 * 1024 };

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *block; /* NULL within the built-in block */
    char *next, *end;
} ArenaMark;

typedef struct {
    ArenaMark top;
    ArenaBlock *spare;
    bool failed; /* set by any refused request, so that a run of requests needs one check */
    _Alignas(ARENA_ALIGNMENT) char built_in[ARENA_BUILT_IN_BYTES];
} Arena;

void arena_open(Arena *arena);
void arena_close(Arena *arena);
void arena_release(Arena *arena, ArenaMark mark);
void *arena_take_from_new_block(Arena *arena, size_t bytes);

static inline ArenaMark arena_mark(const Arena *arena) { return arena->top; }

/* Uninitialised and aligned for any vector; NULL, with `failed` set, if there is no memory. */
static inline void *arena_take(Arena *arena, size_t bytes) {
#ifndef CHECK_INVARIANTS /* a checking build gives each request its own block, for the sanitizer's sake */
    const size_t padded = (bytes + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (padded <= (size_t)(arena->top.end - arena->top.next)) {
        arena->top.next += padded;
        return arena->top.next - padded;
    }
#endif
    return arena_take_from_new_block(arena, bytes);
}

#define ARENA_ARRAY(arena, type, count) ((type *)arena_take(arena, sizeof(type) * (size_t)(count)))

/* Gets one block for the requests to come. The C library keeps a single large block between calls, where it
 * would hand several back to the system and fault their pages in again. */
static inline void arena_reserve(Arena *arena, size_t bytes) {
    const ArenaMark mark = arena_mark(arena);
    arena_take(arena, bytes);
    arena_release(arena, mark);
}
