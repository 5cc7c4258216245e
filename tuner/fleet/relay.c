#include "tuner/fleet/relay.h"

#include <math.h>
#include <stdlib.h>

#include "tuner/fleet/census.h"
#include "tuner/fleet/remote.h"
#include "tuner/fleet/shipment.h"
#include "tuner/support/memory.h"
#include "tuner/worker/discover.h"

typedef struct relay {
    worker *workers;
    address *addresses; /* of each worker's latest order */
    size_t count;
    answer answer;
} relay;

static size_t worker_at(relay *relay, address address)
{
    size_t index = 0, count = relay->count;
    while (index < count && (relay->addresses[index].box != address.box ||
                             relay->addresses[index].place != address.place))
        index++;
    if (index == count) {
        APPEND(relay->workers, count, (worker){0});
        APPEND(relay->addresses, relay->count, address);
    }
    relay->addresses[index] = address;
    return index;
}

static void send_answer(relay *relay, size_t index)
{
    relay->answer.address = relay->addresses[index];
    relay->answer.entrant = relay->workers[index].entrant;
    post_send(0, relay->answer.address.box, SUBJECT_REPLY, &relay->answer, sizeof relay->answer);
}

static void submit(relay *relay, const order *order)
{
    size_t index = worker_at(relay, order->address);
    relay->workers[index].timeout = order->timeout;
    ktune_status status = worker_submit(&relay->workers[index], &order->job);
    if (status == KTUNE_OK)
        return;
    relay->answer.reply = (reply){.status = status};
    SET_TEXT(relay->answer.reply.outcome.detail, "%s", ktune_last_error());
    send_answer(relay, index);
}

static void obey(relay *relay, const letter *letter)
{
    if (letter->subject == SUBJECT_ROLL_CALL) {
        census_answer(letter);
    } else if (letter->subject == SUBJECT_JOB) {
        submit(relay, (const order *)letter->body);
    } else if (letter->subject == SUBJECT_STOP) {
        size_t index = worker_at(relay, *(const address *)letter->body);
        worker_stop(&relay->workers[index]);
    } else if (shipment_receive(letter) != KTUNE_OK) {
        give_up(keep_format("%s", ktune_last_error()));
    }
}

int relay_main(void)
{
    static relay relay;
    catch_interrupts();
    for (bool ended = false; !ended && !interrupted();) {
        letter *letter = post_take(MAIN_BOX, 0);
        if (letter) {
            ended = letter->subject == SUBJECT_END;
            if (!ended)
                obey(&relay, letter);
            free(letter);
            continue;
        }
        int index = workers_watch(relay.workers, relay.count, INFINITY, post_bell(MAIN_BOX),
                                  &relay.answer.reply);
        if (index != NOT_SET)
            send_answer(&relay, (size_t)index);
    }
    for (size_t i = 0; i < relay.count; i++)
        worker_stop(&relay.workers[i]);
    const char *reason = reason_for_giving_up();
    if (reason)
        fprintf(stderr, "ktune: on %s: %s\n", host_name(), reason);
    return reason ? EXIT_FAILURE : EXIT_SUCCESS;
}
