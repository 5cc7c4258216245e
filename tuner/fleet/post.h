/* Letters between rank 0 and the other ranks. A thread of its own sorts them into boxes, and
 * listens for a rank that has gone silent, which interrupts the run. */
#pragma once

#include <stdalign.h>
#include <stddef.h>

#include "backends/support/text.h"

/* What ktune-mpi supplies. No call waits, and no two are made at once. Messages from one rank to
 * another keep their order. */
typedef struct network {
    int rank, size;
    void (*send)(int rank, blob message); /* and frees it */
    bool (*receive)(int *out_rank, blob *out_message);
    bool (*is_sending)(void);
} network;

/* The first four keep their numbers, so that different builds can find out that they differ. */
typedef enum subject {
    SUBJECT_PULSE,
    SUBJECT_END,
    SUBJECT_ROLL_CALL, /* the seconds of silence after which a rank is lost */
    SUBJECT_MEMBER,    /* its answer */
    SUBJECT_INPUTS,    /* a snapshot of the user's files */
    SUBJECT_DATA,      /* a data file's path, a zero, and its next piece */
    SUBJECT_JOB,       /* an order */
    SUBJECT_STOP,      /* an order's address */
    SUBJECT_REPLY      /* an answer */
} subject;

typedef struct letter {
    struct letter *next;
    int from;
    subject subject;
    size_t size;
    alignas(max_align_t) char body[];
} letter;

/* Every rank has this box, and the end of the job is told there. */
enum { MAIN_BOX };

void post_open(const network *network);

/* Says goodbye, and tells whether the others did too, with nothing left in transit. */
bool post_close(void);

/* 0 unless the post is open. */
int post_ranks(void);
void post_set_patience(double seconds);

/* For the message that tells of its loss. */
void post_name_rank(int rank, const char *host);

uint32_t post_add_box(void);
void post_send(int rank, uint32_t box, subject subject, const void *body, size_t size);

/* Waits until what was sent has left, or for an interrupt. */
void post_flush(void);

/* A box's oldest letter, which the caller frees. NULL at the time `until`, or on an interrupt. */
letter *post_take(uint32_t box, double until);

/* A descriptor that becomes readable when a letter comes to a box that post_take found empty. */
int post_bell(uint32_t box);
