/* The ktune-mpi program: ktune on rank 0, with the other ranks' devices at its disposal. This is
 * the only file that knows MPI. */
#include <mpi.h>
#include <stdlib.h>

#include "tuner/commands/program.h"
#include "tuner/fleet/post.h"
#include "tuner/fleet/relay.h"
#include "tuner/support/memory.h"

typedef struct parcel {
    MPI_Request request;
    blob message;
} parcel;

static parcel *in_transit;
static size_t in_transit_count;

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): is_sending ends each request. */
static void send_message(int rank, blob message)
{
    size_t index = APPEND(in_transit, in_transit_count, (parcel){.message = message});
    MPI_Isend(message.data, (int)message.size, MPI_BYTE, rank, 0, MPI_COMM_WORLD,
              &in_transit[index].request);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static bool is_sending(void)
{
    for (size_t i = in_transit_count; i-- > 0;) {
        int has_left;
        MPI_Test(&in_transit[i].request, &has_left, MPI_STATUS_IGNORE);
        if (has_left) {
            blob_free(&in_transit[i].message);
            in_transit[i] = in_transit[--in_transit_count];
        }
    }
    return in_transit_count > 0;
}

/* A large message may still be on its way, and then comes from a later call. */
static bool receive_message(int *out_rank, blob *out_message)
{
    static parcel coming;
    static MPI_Status status;
    int found = coming.message.data != NULL, size;
    /* A probe may only fetch what the next one finds. */
    for (int probe = 0; probe < 2 && !found; probe++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
    if (found && !coming.message.data) {
        MPI_Get_count(&status, MPI_BYTE, &size);
        coming.message = (blob){must(malloc((size_t)size)), (size_t)size};
        MPI_Irecv(coming.message.data, size, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD,
                  &coming.request);
    }
    if (found)
        MPI_Test(&coming.request, &found, MPI_STATUS_IGNORE);
    if (!found)
        return false;
    *out_rank = status.MPI_SOURCE;
    *out_message = coming.message;
    coming.message = (blob){0};
    return true;
}

int main(int argc, char **argv)
{
    static network network = {
        .send = send_message, .receive = receive_message, .is_sending = is_sending};
    int threads;
    if (is_worker(argc, argv))
        return program_main(argc, argv);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &threads);
    if (threads < MPI_THREAD_SERIALIZED) {
        fputs("ktune: this MPI library lacks MPI_THREAD_SERIALIZED\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &network.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &network.size);
    post_open(&network);
    int exit_status = network.rank == 0 ? program_main(argc, argv) : relay_main();
    /* MPI_Finalize would wait for ever for a rank that is lost. */
    if (!post_close())
        MPI_Abort(MPI_COMM_WORLD, exit_status ? exit_status : EXIT_FAILURE);
    MPI_Finalize();
    return exit_status;
}
