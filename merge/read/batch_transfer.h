/* Carries a batch of summaries to another process of the same program, a message at a time. What
 * ranks share travels once, and is shared again with what the receiver already has. */
#ifndef MERGE_READ_BATCH_TRANSFER_H
#define MERGE_READ_BATCH_TRANSFER_H

#include "merge/read/batch.h"
#include "merge/read/shelf.h"

/* Both start as zeros but for their first fields, and serve one batch. */
struct batch_sender {
    const struct batch *batch;
    size_t next;        /* among the ranks, and then the problems */
    struct map numbers; /* of the shared pieces that have gone, from 1 */
    byte_list bytes;
};

struct batch_receiver {
    struct batch *batch;
    struct shelf *shelf;
    LIST(void *) pieces;
};

/* The next message, of about `size` bytes; it lasts until the next call. The last is empty. */
const byte_list *batch_pack_next(struct batch_sender *sender, size_t size);
/* Adds its summaries and problems to the batch; the summaries may be read once the shelf is
 * closed. The bytes are trusted. */
void batch_unpack(struct batch_receiver *receiver, const char *bytes, size_t size);

#endif
