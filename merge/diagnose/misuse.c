/* The misuses that the ranks noted as they happened. */
#include "format/misuse.h"
#include "merge/diagnose/diagnose.h"
#include "merge/symbolize/mpi_site.h"
#include "merge/util/words.h"

void diagnose_misuse(struct verdict *verdict)
{
    list_each (each, verdict->job->ranks) {
        const struct rank_dump *rank = *each;
        list_each (misuse, rank->misuses) {
            char deed[320];
            misuse_describe(misuse, &rank->process, deed, sizeof deed);
            /* The thread may have left its region since, or exited. */
            const struct thread_dump then = {
                .rank = rank,
                .state = {.role = misuse->thread_num < 0 ? ROLE_OTHER : ROLE_OPENMP,
                          .thread_num = misuse->thread_num}};
            verdict_find(verdict, misuse_finding_kind(misuse->kind), &then,
                         symbolize_mpi_site(rank, misuse->site, misuse->call),
                         words("A thread %s.", deed));
        }
    }
}
