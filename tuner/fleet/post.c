#include "tuner/fleet/post.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <zlib.h>

#include "backends/support/numbers.h"
#include "tuner/support/memory.h"
#include "tuner/worker/worker.h"

#define PULSE_SECONDS 1
#define USUAL_PATIENCE 60
#define GRACE_SECONDS 2 /* for goodbyes after an interrupt */

/* MPI waits by spinning, which would take a core from the compilers and disturb a CPU's timings. So
 * the postman naps, for a share of the time that things have been quiet. */
#define NAP_SHARE 0.125
#define LEAST_NAP 100e-6
#define LONGEST_NAP 4e-3

/* The body follows, deflated: jobs and replies are mostly zeros. */
typedef struct envelope {
    uint32_t subject, box;
    uint64_t size;
} envelope;

typedef struct mailbox {
    letter *first, *last;
    int bell;
} mailbox;

/* Rank 0's peers are all the others, and theirs is rank 0. */
typedef struct peer {
    const char *host;
    int silence; /* in pulses, so that a job that was suspended as a whole loses no one */
    bool is_there;
} peer;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_sent;
    pthread_t postman;
    const network *network;
    peer *peers;
    mailbox *boxes;
    size_t box_count;
    double patience, active_at;
    int present; /* peers that have not said goodbye */
    bool is_closing, is_closed, has_lost, has_silence;
} post = {.lock = PTHREAD_MUTEX_INITIALIZER, .patience = USUAL_PATIENCE};

static bool is_peer(int rank)
{
    return (rank == 0) != (post.network->rank == 0);
}

static blob seal(uint32_t box, subject subject, const void *body, size_t size)
{
    uLongf packed = compressBound(size);
    char *bytes = must(malloc(sizeof(envelope) + packed));
    memcpy(bytes, &(envelope){subject, box, size}, sizeof(envelope));
    if (compress2((Bytef *)bytes + sizeof(envelope), &packed, body, size,
                  size < MIB ? Z_BEST_SPEED : Z_NO_COMPRESSION) != Z_OK)
        must(NULL);
    return (blob){bytes, sizeof(envelope) + packed};
}

static void tell_peers(subject subject)
{
    blob message = seal(MAIN_BOX, subject, "", 0);
    for (int rank = 0; rank < post.network->size; rank++)
        if (is_peer(rank))
            post.network->send(
                rank, (blob){memcpy(must(malloc(message.size)), message.data, message.size),
                             message.size});
    blob_free(&message);
}

static void lose(int rank, const char *how)
{
    static char reason[2 * MAX_NAME];
    const char *host = post.peers[rank].host;
    if (post.has_lost)
        return;
    post.has_lost = true;
    SET_TEXT(reason, "rank %d%s%s %s", rank, host ? " on " : "", host ? host : "", how);
    give_up(reason);
}

static void drop_in(mailbox *box, letter *letter)
{
    *(box->first ? &box->last->next : &box->first) = letter;
    box->last = letter;
    eventfd_write(box->bell, 1);
}

static void sort(int from, blob message)
{
    envelope envelope;
    memcpy(&envelope, message.data, sizeof envelope);
    post.peers[from].silence = 0;
    if (envelope.subject == SUBJECT_PULSE)
        return;
    post.active_at = seconds_now();
    if (envelope.subject == SUBJECT_END) {
        post.peers[from].is_there = false;
        post.present--;
        if (from != 0 && !post.is_closing)
            lose(from, "has left the job");
    }
    uLongf size = envelope.size;
    letter *letter = must(malloc(sizeof *letter + size));
    *letter = (struct letter){.from = from, .subject = envelope.subject, .size = size};
    if (envelope.box < post.box_count &&
        uncompress((Bytef *)letter->body, &size, (Bytef *)message.data + sizeof envelope,
                   message.size - sizeof envelope) == Z_OK) {
        drop_in(&post.boxes[envelope.box], letter);
        return;
    }
    free(letter);
    lose(from, "sent a damaged message");
}

static void take_pulses(void)
{
    if (!post.is_closing)
        tell_peers(SUBJECT_PULSE);
    for (int rank = 0; rank < post.network->size; rank++) {
        if (post.peers[rank].is_there &&
            ++post.peers[rank].silence * PULSE_SECONDS > post.patience) {
            post.has_silence = true;
            lose(rank, "has stopped answering");
        }
    }
}

static void nap(void)
{
    double now = seconds_now(), whole;
    double part =
        modf(now + fmin(fmax(NAP_SHARE * (now - post.active_at), LEAST_NAP), LONGEST_NAP), &whole);
    pthread_cond_timedwait(&post.has_sent, &post.lock,
                           &(struct timespec){(time_t)whole, (long)(part * 1e9)});
}

static void *deliver(void *unused)
{
    pthread_mutex_lock(&post.lock);
    for (double pulse_at = 0; !post.is_closed; nap()) {
        blob message;
        for (int from; post.network->receive(&from, &message); blob_free(&message))
            sort(from, message);
        if (post.network->is_sending())
            post.active_at = seconds_now();
        if (seconds_now() >= pulse_at) {
            pulse_at = seconds_now() + PULSE_SECONDS;
            take_pulses();
        }
    }
    pthread_mutex_unlock(&post.lock);
    return unused;
}

void post_open(const network *network)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&post.has_sent, &attributes);
    post.network = network;
    post.peers = keep((size_t)network->size, sizeof *post.peers);
    for (int rank = 0; rank < network->size; rank++)
        post.present += post.peers[rank].is_there = is_peer(rank);
    post_add_box();
    if (pthread_create(&post.postman, NULL, deliver, NULL) != 0)
        must(NULL);
}

static bool is_settled(bool with_goodbyes)
{
    pthread_mutex_lock(&post.lock);
    bool settled = !post.network->is_sending() && !(with_goodbyes && post.present > 0);
    pthread_mutex_unlock(&post.lock);
    return settled;
}

void post_flush(void)
{
    while (!is_settled(false) && !interrupted())
        usleep((useconds_t)(LEAST_NAP * 1e6));
}

bool post_close(void)
{
    pthread_mutex_lock(&post.lock);
    post.is_closing = true;
    tell_peers(SUBJECT_END);
    double until = post.has_silence ? 0 : INFINITY;
    pthread_mutex_unlock(&post.lock);
    for (; !is_settled(true) && seconds_now() < until; usleep(1000))
        until = interrupted() ? fmin(until, seconds_now() + GRACE_SECONDS) : until;
    pthread_mutex_lock(&post.lock);
    post.is_closed = true;
    pthread_mutex_unlock(&post.lock);
    pthread_join(post.postman, NULL);
    return is_settled(true);
}

int post_ranks(void)
{
    return post.network ? post.network->size : 0;
}

void post_set_patience(double seconds)
{
    pthread_mutex_lock(&post.lock);
    post.patience = seconds;
    pthread_mutex_unlock(&post.lock);
}

void post_name_rank(int rank, const char *host)
{
    pthread_mutex_lock(&post.lock);
    post.peers[rank].host = host;
    pthread_mutex_unlock(&post.lock);
}

uint32_t post_add_box(void)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0)
        give_up("there are more devices than the limit on open files allows");
    pthread_mutex_lock(&post.lock);
    size_t box = APPEND(post.boxes, post.box_count, (mailbox){.bell = bell});
    pthread_mutex_unlock(&post.lock);
    return (uint32_t)box;
}

void post_send(int rank, uint32_t box, subject subject, const void *body, size_t size)
{
    blob message = seal(box, subject, body, size);
    pthread_mutex_lock(&post.lock);
    post.network->send(rank, message);
    post.active_at = seconds_now();
    pthread_cond_signal(&post.has_sent);
    pthread_mutex_unlock(&post.lock);
}

static letter *take_out(uint32_t box)
{
    pthread_mutex_lock(&post.lock);
    letter *letter = post.boxes[box].first;
    if (letter)
        post.boxes[box].first = letter->next;
    else
        eventfd_read(post.boxes[box].bell, &(eventfd_t){0});
    pthread_mutex_unlock(&post.lock);
    return letter;
}

letter *post_take(uint32_t box, double until)
{
    letter *letter;
    while (!(letter = take_out(box)) && !interrupted() && seconds_now() < until)
        poll_in_turn(&(struct pollfd){post_bell(box), POLLIN, 0}, 1, until);
    return letter;
}

int post_bell(uint32_t box)
{
    return post.boxes[box].bell;
}
