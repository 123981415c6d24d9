/* Stacks that passed HYBRID_STACK_CRITICAL without overflowing. */
#include "merge/diagnose/diagnose.h"
#include "merge/diagnose/stack_use.h"
#include "merge/util/words.h"

static const char *summary_of(const struct stack_use *use, const stack_remedies *remedies,
                              struct map *known)
{
    uint32_t percent = use->thread->rank->process.stack_critical;
    void **summary = map_place(known, use->size, (uint64_t)percent << 32 | use->source);
    if (!*summary)
        *summary =
            words("A thread has used %u%% or more of its stack of %s. To be safe: %s.", percent,
                  words_bytes(use->size), stack_remedy_of(remedies, use->source)->advice);
    return *summary;
}

void diagnose_critical_stacks(struct verdict *verdict)
{
    stack_remedies remedies = {0};
    struct map summaries = {0};
    list_each (rank, verdict->job->ranks) {
        list_each (thread, (*rank)->threads) {
            struct stack_use use = stack_use_of(thread);
            if (!use.critical || use.overflowed)
                continue;
            if (remedies.count == 0)
                remedies = stack_remedies_for(verdict->job, NULL);
            verdict_find(verdict, "stack-critical", thread, stack_deepest(&use).place,
                         summary_of(&use, &remedies, &summaries));
        }
    }
}
