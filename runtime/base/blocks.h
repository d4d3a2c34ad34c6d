// Memory for the elements of large arrays.

#ifndef AXLETREE_BASE_BLOCKS_H_
#define AXLETREE_BASE_BLOCKS_H_

#include <cstddef>

namespace axletree {

// The block is aligned for vectors. It is null if there is not enough memory.
void* AllocateBlock(size_t bytes);

// The latest large blocks are kept for the next arrays of their sizes, up to a fixed total. Fresh
// memory has to be mapped and cleared, which takes longer than most kernels do to fill it.
void FreeBlock(void* block, size_t bytes);

}  // namespace axletree

#endif  // AXLETREE_BASE_BLOCKS_H_
