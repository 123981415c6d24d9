/* The processes that survey a job's nodes. Member m of n takes every n-th folder from the m-th on,
 * and the surveys are gathered in the order of the folders, whoever is faster. */
#ifndef MERGE_FOLD_CREW_H
#define MERGE_FOLD_CREW_H

#include "merge/fold/survey.h"

struct crew {
    /* Sets the members to work, and returns how many they are, the caller among them if it is. */
    size_t (*start)(const struct survey_order *order);
    /* That member's next survey; none if it is the caller, or has failed. */
    byte_list (*receive)(size_t member);
    void (*finish)(void);
};

/* Processes, since the names of frames are found by one thread only. One for each core. */
extern const struct crew forked_crew;

/* A member's part. */
void crew_work(const struct survey_order *order, size_t member, size_t members,
               bool (*send)(const byte_list *bytes));

#endif
