#include "kernels/common/cpu/cursor.h"

cursor cursor_create(void *data, size_t bytes, const size_t sizes[3], const size_t strides[3])
{
    size_t lengths[] = {1, 1, 1}, steps[] = {0, 0, bytes}, last = 2;
    for (size_t axis = 3; axis-- > 0;) {
        if (sizes[axis] == 1)
            continue;
        size_t step = strides[axis] * bytes;
        last -= lengths[last] > 1 && step != lengths[last] * steps[last];
        if (lengths[last] == 1)
            steps[last] = step;
        lengths[last] *= sizes[axis];
    }
    return (cursor){data, lengths[1], lengths[2], steps[0], steps[1], steps[2], .left = lengths[2]};
}

static void enter_row(cursor *cursor, size_t column)
{
    cursor->left = cursor->columns - column;
    cursor->offset = cursor->matrix * cursor->matrix_step + cursor->row * cursor->row_step +
                     column * cursor->step;
}

void cursor_seek(cursor *cursor, size_t index)
{
    size_t row = index / cursor->columns;
    cursor->matrix = row / cursor->rows;
    cursor->row = row % cursor->rows;
    enter_row(cursor, index % cursor->columns);
}

void cursor_leave_row(cursor *cursor, size_t count)
{
    cursor->row += 1 + count / cursor->columns;
    if (cursor->row == cursor->rows) {
        cursor->row = 0;
        cursor->matrix++;
    }
    enter_row(cursor, count % cursor->columns);
}
