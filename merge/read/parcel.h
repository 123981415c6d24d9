/* Carries a batch of summaries to another process of the same program, a parcel at a time. What
 * ranks share travels once, and is shared again with what the receiver already has. */
#ifndef MERGE_READ_PARCEL_H
#define MERGE_READ_PARCEL_H

#include "merge/read/batch.h"
#include "merge/read/summary.h"

typedef LIST(char) parcel;

/* Both start as zeros but for their first fields, and serve one batch. */
struct parcel_sender {
    const struct batch *batch;
    size_t next;        /* among the ranks, and then the problems */
    struct map numbers; /* of the shared pieces that have gone, from 1 */
    parcel bytes;
};

struct parcel_receiver {
    struct batch *batch;
    struct shelf *shelf;
    LIST(void *) pieces;
};

/* The next parcel, of about `size` bytes; it lasts until the next call. The last is empty. */
const parcel *parcel_pack(struct parcel_sender *sender, size_t size);
/* Adds its summaries and problems to the batch. The bytes are trusted. */
void parcel_unpack(struct parcel_receiver *receiver, const char *bytes, size_t size);

#endif
