#include "runtime/owner.h"

#include "common/error_code.h"
#include "runtime/error.h"

void add_owned_pointer(Owner *owner, void **pointer)
{
    for (int i = 0; i < owner->pointer_count; i++)
        if (owner->pointers[i] == pointer)
            return;
    if (owner->pointer_count == MAX_OWNED_BLOCKS)
        raise_error(ERROR_INTERNAL, "an owner's pointer count exceeds the limit of %d", MAX_OWNED_BLOCKS);
    owner->pointers[owner->pointer_count++] = pointer;
}

static void replace_address(Owner *const *owners, int owner_count, const void *old_address, void *new_address)
{
    for (int owner_index = 0; owner_index < owner_count; owner_index++)
        for (int i = 0; i < owners[owner_index]->pointer_count; i++)
            if (*owners[owner_index]->pointers[i] == old_address)
                *owners[owner_index]->pointers[i] = new_address;
}

void move_owned_blocks(Owner *const *owners, int owner_count, MemorySpace memory_space)
{
    for (int owner_index = 0; owner_index < owner_count; owner_index++)
        for (int i = 0; i < owners[owner_index]->pointer_count; i++) {
            void *block = *owners[owner_index]->pointers[i];
            if (block)
                replace_address(owners, owner_count, block, move_block(memory_space, block));
        }
}

void release_owned_blocks(Owner *owner)
{
    for (int i = 0; i < owner->pointer_count; i++) {
        void *block = *owner->pointers[i];
        replace_address(&owner, 1, block, nullptr);
        RELEASE(block);
    }
}

void relocate_owner(Owner *owner, const void *old_base, void *new_base)
{
    for (int i = 0; i < owner->pointer_count; i++)
        owner->pointers[i] =
            (void **)((char *)new_base + ((const char *)owner->pointers[i] - (const char *)old_base));
}
