#include "tuner/fleet/census.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/hash.h"
#include "tuner/fleet/remote.h"
#include "tuner/manifest/fingerprint.h"
#include "tuner/search/space.h"
#include "tuner/support/memory.h"
#include "tuner/worker/discover.h"

#define LEAST_PATIENCE 5

/* Structs go as they are, and a job names a built-in variant by its index. */
static uint64_t build_of_program(void)
{
    const size_t sizes[] = {sizeof(member), sizeof(order), sizeof(answer)};
    uint64_t hash = hash_text(hash_bytes(0, sizes, sizeof sizes), ktune_version());
    for (const kernel *const *kernel = built_in_kernels; *kernel; kernel++)
        hash = hash_number(hash, hash_spaces(*kernel));
    return hash;
}

static ktune_status describe_self(member *out_member)
{
    const machine *machine;
    TRY(discover(&machine));
    out_member->build = post_ranks() > 1 ? build_of_program() : 0;
    out_member->machine = *machine;
    SET_TEXT(out_member->host, "%s", host_name());
    sched_getaffinity(0, sizeof out_member->cores, &out_member->cores);
    return KTUNE_OK;
}

void census_answer(const letter *roll_call)
{
    static member self;
    post_set_patience(*(const double *)roll_call->body);
    if (describe_self(&self) == KTUNE_OK)
        post_send(0, MAIN_BOX, SUBJECT_MEMBER, &self, sizeof self);
    else if (!interrupted())
        give_up(keep_format("%s", ktune_last_error()));
}

static ktune_status enrol(const letter *letter, member *members)
{
    const member *newcomer = (const member *)letter->body;
    if (!letter->size)
        return fail(KTUNE_IO_ERROR, "interrupted");
    if (letter->size != sizeof *newcomer || newcomer->build != members[0].build)
        return fail(KTUNE_INVALID,
                    "rank %d runs another build of ktune-mpi than rank 0; install the same one on "
                    "every node",
                    letter->from);
    members[letter->from] = *newcomer;
    post_name_rank(letter->from, members[letter->from].host);
    return KTUNE_OK;
}

ktune_status census_take(double timeout, const member **out_members, size_t *out_count)
{
    double patience = fmax(2 * timeout, LEAST_PATIENCE);
    size_t count = post_ranks() > 1 ? (size_t)post_ranks() : 1;
    member *members = keep(count, sizeof *members);
    post_set_patience(patience);
    for (int rank = 1; rank < post_ranks(); rank++)
        post_send(rank, MAIN_BOX, SUBJECT_ROLL_CALL, &patience, sizeof patience);
    TRY(describe_self(&members[0]));
    for (size_t answered = 1; answered < count; answered++) {
        letter *letter = post_take(MAIN_BOX, INFINITY);
        ktune_status status = letter ? enrol(letter, members) : fail(KTUNE_IO_ERROR, "interrupted");
        free(letter);
        TRY(status);
    }
    *out_members = members;
    *out_count = count;
    return KTUNE_OK;
}
