/* Stacks that passed HYBRID_STACK_CRITICAL without overflowing. */
#include "merge/diagnose/diagnose.h"
#include "merge/diagnose/stack_use.h"
#include "merge/util/words.h"

void diagnose_critical_stacks(struct verdict *verdict)
{
    stack_remedies remedies = stack_remedies_for(verdict->job, NULL);
    list_each (rank, verdict->job->ranks) {
        list_each (thread, (*rank)->threads) {
            struct stack_use use = stack_use_of(thread);
            if (!use.critical || use.overflowed)
                continue;
            verdict_find(verdict, "stack-critical", thread, stack_deepest(&use).place,
                         words("A thread has used %u%% or more of its stack of %s. To be safe: %s.",
                               (*rank)->process.stack_critical, words_bytes(use.size),
                               stack_remedy_of(&remedies, use.source)->advice));
        }
    }
}
