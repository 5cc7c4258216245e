#include "tuner/fleet/remote.h"

#include <stdlib.h>

#include "tuner/fleet/post.h"

static address address_of(const worker *worker)
{
    return (address){worker->remote->box, worker->place, worker->order};
}

static void remote_submit(worker *worker, const job *job)
{
    worker->order = ++worker->remote->orders;
    worker->busy = true;
    post_send(worker->remote->rank, MAIN_BOX, SUBJECT_JOB,
              &(order){address_of(worker), worker->timeout, *job}, sizeof(order));
}

static void remote_stop(worker *worker)
{
    address address = address_of(worker);
    if (worker->order)
        post_send(worker->remote->rank, MAIN_BOX, SUBJECT_STOP, &address, sizeof address);
    worker->order = 0;
    worker->busy = false;
}

/* The workers are the first of their pool. */
static int remote_wait(worker *workers, size_t count, double until, reply *out_reply)
{
    for (letter *letter; (letter = post_take(workers->remote->box, until)); free(letter)) {
        const answer *answer = (struct answer *)letter->body;
        uint32_t place = answer->address.place;
        if (workers[place].order != answer->address.number)
            continue;
        workers[place].busy = false;
        if (place >= count)
            continue;
        workers[place].entrant = answer->entrant;
        *out_reply = answer->reply;
        free(letter);
        if (out_reply->status != KTUNE_OK)
            set_error("%s", out_reply->outcome.detail);
        return (int)place;
    }
    return NOT_SET;
}

void remote_connect(remote *remote)
{
    *remote = (struct remote){
        remote->rank, remote->rank ? post_add_box() : MAIN_BOX, 0, remote_submit, remote_stop,
        remote_wait};
}
