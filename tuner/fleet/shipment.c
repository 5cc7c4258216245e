#include "tuner/fleet/shipment.h"

#include <stdlib.h>
#include <unistd.h>

#include "backends/support/file.h"
#include "tuner/manifest/input.h"
#include "tuner/worker/worker.h"

#define PIECE_BYTES (4 * MIB)

/* One copy at a time, so that rank 0's memory does not grow with the ranks. */
static void send_to_all(const bool *to_rank, subject subject, const void *body, size_t size)
{
    for (int rank = 1; rank < post_ranks() && !interrupted(); rank++) {
        if (to_rank[rank]) {
            post_send(rank, MAIN_BOX, subject, body, size);
            post_flush();
        }
    }
}

static ktune_status send_data(const void *to_rank, const char *path)
{
    blob file;
    TRY(file_read(path, MAX_DATA_BYTES, &file));
    size_t start = strlen(path) + 1, done = 0;
    char *piece = memcpy(must(malloc(start + PIECE_BYTES)), path, start);
    do {
        size_t size = min_u64(file.size - done, PIECE_BYTES);
        memcpy(piece + start, file.data + done, size);
        send_to_all(to_rank, SUBJECT_DATA, piece, start + size);
        done += size;
    } while (done < file.size);
    free(piece);
    blob_free(&file);
    return KTUNE_OK;
}

ktune_status shipment_send(const fleet *fleet)
{
    bool *to_rank = keep(fleet->member_count, sizeof *to_rank);
    blob snapshot;
    if (fleet->member_count == 1)
        return KTUNE_OK;
    for (size_t i = 0; i < fleet->placed_device_count; i++)
        to_rank[fleet->placed_devices[i].remote.rank] = true;
    TRY(input_save(&snapshot));
    send_to_all(to_rank, SUBJECT_INPUTS, snapshot.data, snapshot.size);
    blob_free(&snapshot);
    return input_each_data_file(send_data, to_rank);
}

/* A data file is too large to copy for each worker, so they all open this process's one. */
static ktune_status receive_data(const letter *letter)
{
    static int file; /* the one whose pieces are coming */
    const char *path = letter->body;
    size_t start = strlen(path) + 1;
    if (input_place(path) == path) {
        TRY(memory_file_create("", 0, &file));
        input_set_place(path, keep_format("/proc/%d/fd/%d", (int)getpid(), file));
    }
    return descriptor_write(file, letter->body + start, letter->size - start)
               ? KTUNE_OK
               : fail(KTUNE_OUT_OF_MEMORY, "a rank has no memory left for %s", path);
}

ktune_status shipment_receive(const letter *letter)
{
    if (letter->subject == SUBJECT_DATA)
        return receive_data(letter);
    input_restore((blob){(char *)letter->body, letter->size});
    return KTUNE_OK;
}
