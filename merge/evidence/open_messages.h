/* The sends and receives that are open in a job, with the two sides' counts. It answers without a
 * look at any rank, and in a time that does not grow with the messages that one rank has. */
#ifndef MERGE_EVIDENCE_OPEN_MESSAGES_H
#define MERGE_EVIDENCE_OPEN_MESSAGES_H

#include "merge/read/job.h"
#include "merge/util/map.h"

/* A receive's sender can be PEER_ANY, and its tag TAG_ANY. */
struct envelope {
    uint64_t identity; /* of the communicator */
    int32_t receiver;
    int32_t sender;
    int32_t tag;
    uint32_t waiter; /* the id of the thread that waits for it, or NO_THREAD */
};

struct open_message {
    struct envelope envelope;
    uint64_t bytes;
    int32_t surplus;
    bool is_counted; /* it has that */
    bool has_carries;
};

typedef LIST(struct open_message) open_list;

/* All zeros is an empty one. */
struct open_messages {
    open_list sends; /* both by receiver, sender, communicator, tag and waiter */
    open_list receives;
    /* Answers made ahead, for the ranks that have many. */
    struct map offers_of_one, offers_of_all, lanes;
};

/* `rank` is the one that has it open. */
void open_messages_add(struct open_messages *open, const struct rank_dump *rank, bool sends,
                       struct envelope envelope, uint64_t bytes);
/* Once all are there, and before any question. */
void open_messages_settle(struct open_messages *open, const struct job *job);

/* Those of `open`'s two lists that have that receiver. */
open_list open_messages_at(const open_list *all, int receiver);
/* The first of such a part with that sender, communicator and tag; NULL if there is none. */
const struct open_message *open_messages_find(open_list at_receiver, struct envelope envelope);

/* What the sends that match a receive have among them. */
struct offer {
    bool exists;
    double most_bytes;
    int32_t most_surplus; /* INT32_MAX if one is not counted */
};

struct offer open_messages_offer(const struct open_messages *open, struct envelope receive);
/* The receives that are counted with this message. */
int open_messages_receives_in_lane(const struct open_messages *open, struct envelope envelope);
/* Those of them that this receive's thread is not waiting for. */
int open_messages_posted_ahead(const struct open_messages *open, struct envelope receive);

/* Where a size is unknown, a large one. */
double bytes_or_assumed(uint64_t bytes);

/* Sent less asked for; false if the counts cannot be trusted. A receive with a wildcard counts only
 * once it is complete, so a surplus is a hint, while a deficit is certain. */
bool messages_surplus(const struct rank_dump *sender, const struct rank_dump *receiver,
                      uint64_t identity, int32_t tag, int *surplus);

#endif
