#ifndef BLOCK_H
#define BLOCK_H

/* Where the block that begins at start ends. The last one along an axis may be short. */
static inline int block_end(int start, int block_size, int count)
{
    return count - start < block_size ? count : start + block_size;
}

#endif
