/*
 * An owner lists the pointers through which a structure refers to its blocks, so that moving and releasing
 * them is one loop. A block that no owner lists is scratch: it is released when the call ends or leaves the
 * GPU.
 */
#ifndef GPUGRAPH_OWNER_H
#define GPUGRAPH_OWNER_H

#include "runtime/memory.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MAX_OWNED_BLOCKS 64

typedef struct Owner {
    int pointer_count;
    void **pointers[MAX_OWNED_BLOCKS];
} Owner;

/* Registers `pointer`, once. It must stay at its address, and may be nullptr or be reassigned later. */
#define OWN(owner, pointer) add_owned_pointer(owner, (void **)&(pointer))
void add_owned_pointer(Owner *owner, void **pointer);

/* Two pointers of these owners may refer to one block. After an error, every pointer is still valid. */
void move_owned_blocks(Owner *const *owners, int owner_count, MemorySpace memory_space);

/* Copies a structure whose field `owner` lists pointers inside it, so that the copy lists its own. */
#define ASSIGN_WITH_OWNER(destination, source)                                                               \
    (*(destination) = *(source), relocate_owner(&(destination)->owner, source, destination))
void relocate_owner(Owner *owner, const void *old_base, void *new_base);

/* Also sets the pointers to nullptr. */
void release_owned_blocks(Owner *owner);

#ifdef __cplusplus
}
#endif

#endif
