/* The rules for ranks that hang in MPI calls which a library such as HDF5 makes for them. */
#include <string.h>

#include "format/calls.h"
#include "merge/link/activity.h"
#include "merge/link/library_calls.h"
#include "merge/link/likeness.h"
#include "merge/read/twins.h"
#include "merge/rules/stuck.h"
#include "merge/symbolize/names.h"
#include "merge/symbolize/packages.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/intern.h"

/* The stuck threads that are at one line of the program. */
struct group {
    struct library_call library; /* all NULL outside a well-known one */
    const struct place *site;
    const char *call;
    waiter_list waiters;
    struct rank_set ranks;
};

typedef LIST(struct group) group_list;

static bool is_in_package(const struct waiter *waiter)
{
    return waiter->call && symbolize_call_site(waiter->thread->rank, waiter->call->site)->package;
}

/* If the program's own collectives have differed, that came first. */
static bool program_has_mismatch(const struct waits *waits, const struct map *comms_of_packages)
{
    list_each (mismatch, waits->mismatches) {
        bool is_own = true;
        list_each (one, mismatch->minority)
            is_own &= !symbolize_call_site(one->thread->rank, one->call->site)->package;
        is_own = is_own && !map_get(comms_of_packages, mismatch->identity, 0);
        if (is_own)
            return true;
    }
    return false;
}

static bool is_in_collective(const struct waiter *waiter)
{
    return waiter->holdup->meeting ||
           (waiter->call && class_is_collective(call_class(waiter->call->id)));
}

static bool is_hang_of_a_package(const struct waits *waits)
{
    struct map comms = {0}; /* on which a package waits */
    list_each (each, waits->core) {
        const struct waiter *waiter = *each;
        if (!is_in_package(waiter) && !is_in_collective(waiter))
            return false;
    }
    bool any = false;
    const waiter_list *heart = waits->mismatches.count ? &waits->stuck : &waits->core;
    list_each (each, *heart) {
        if (!is_in_package(*each))
            continue;
        const struct comm *comm = rank_comm((*each)->thread->rank, (*each)->call->comm);
        map_add_key(&comms, comm ? comm->identity : UNKNOWN_IDENTITY, 0);
        any = true;
    }
    return any && !program_has_mismatch(waits, &comms);
}

/* None unless a package is at the core of the hang. */
static group_list groups_of(const struct waits *waits)
{
    group_list groups = {0};
    struct likenesses likenesses = {0};
    struct map positions = {0}; /* 1 + index into `groups` */
    if (!is_hang_of_a_package(waits))
        return groups;
    job_want_twins(waits->job);
    list_each (each, waits->stuck) {
        const struct thread_dump *thread = (*each)->thread;
        if (!(*each)->call)
            continue;
        const struct trace *top = &likeness_of(&likenesses, thread, VIEW_USER)->top;
        struct library_call library = library_call_in(&top->frames);
        library = library.entry && library.entry->package ? library : (struct library_call){0};
        const struct place *site = activity_place(thread, top);
        const char *call = library.entry ? library_call_name(library) : activity_name(thread);
        void **position = map_place(&positions, place_id(site), intern_text(0, call));
        if (!*position) {
            list_add(groups, {library, site, call});
            *position = (void *)groups.count;
        }
        struct group *group = &groups.items[(size_t)*position - 1];
        list_add(group->waiters, *each);
        rank_set_add(&group->ranks, waiter_rank(*each));
    }
    return groups;
}

static const struct group *first_in_package(const group_list *groups)
{
    list_each (group, *groups)
        if (group->library.entry)
            return group;
    return NULL;
}

static bool has_called(const struct rank_dump *rank, size_t import)
{
    return import / 64 < rank->bound_imports.count &&
           (rank->bound_imports.items[import / 64] >> import % 64 & 1);
}

static bool runs_same_program(const struct rank_dump *a, const struct rank_dump *b)
{
    return a->bound_imports.count == b->bound_imports.count && b->modules.count &&
           a->modules.items[0].file_size == b->modules.items[0].file_size &&
           memcmp(a->modules.items[0].build_id, b->modules.items[0].build_id, BUILD_ID_SIZE) == 0;
}

struct callers {
    struct rank_set have;
    struct rank_set have_not;
};

/* Among the ranks that hang inside the package: the others may have no part in its file. */
static struct callers callers_of(const group_list *groups, const struct rank_dump *example,
                                 size_t import)
{
    struct callers callers = {0};
    list_each (group, *groups) {
        list_each (waiter, group->waiters) {
            const struct rank_dump *rank = (*waiter)->thread->rank;
            if (group->library.entry && runs_same_program(example, rank))
                rank_set_add(has_called(rank, import) ? &callers.have : &callers.have_not,
                             rank->process.rank);
        }
    }
    return callers;
}

static struct answer *blame_callers(const struct evidence *evidence, const group_list *groups,
                                    struct callers callers)
{
    struct answer *answer = answer_new(evidence, LIKELY);
    bool few_skipped = rank_set_count(&callers.have_not) < rank_set_count(&callers.have);
    list_each (group, *groups)
        list_each (waiter, group->waiters)
            if (rank_set_has(few_skipped ? &callers.have_not : &callers.have, waiter_rank(*waiter)))
                blame_for_activity(answer, (*waiter)->thread);
    fact_ranks(&answer->facts, "callers", callers.have);
    fact_ranks(&answer->facts, "non_callers", callers.have_not);
    return answer;
}

/* Such a call often sends no message, so the job hangs only later, in a call that is innocent. */
struct answer *rule_library_call_on_some(const struct evidence *evidence)
{
    group_list groups = groups_of(evidence_waits(evidence));
    const struct group *inside = first_in_package(&groups);
    const struct rank_dump *example = inside ? inside->waiters.items[0]->thread->rank : NULL;
    if (!example || !example->modules.count || !example->bound_imports.count)
        return NULL;
    const char *package = inside->library.entry->package;
    import_list imports = symbolize_imports(example);
    list_each (import, imports) {
        if (!package_call_is_collective(package, import->name))
            continue;
        const char *name = name_demangle(import->name);
        bool is_current = false; /* the others may have yet to get there */
        list_each (group, groups)
            is_current |= strcmp(group->call, name_shorten(name)) == 0;
        struct callers callers = callers_of(&groups, example, (size_t)(import - imports.items));
        if (is_current || !callers.have.ranges.count || !callers.have_not.ranges.count)
            continue;
        struct answer *answer = blame_callers(evidence, &groups, callers);
        fact_text(&answer->facts, "package", package);
        fact_text(&answer->facts, "library_call", name);
        fact_place(&answer->facts, "called_at", symbolize_only_call(example, import));
        fact_text(&answer->facts, "hangs_in", inside->call);
        fact_place(&answer->facts, "hangs_at", inside->site);
        answer = stuck_answer(evidence, answer);
        if (answer) /* those ranks may have made it for a file of their own */
            answer->certainty = LIKELY;
        return answer;
    }
    return NULL;
}

/* Of as many, those in the library; and then those that the others have passed by. */
static bool is_odder(const struct group *a, const struct group *b)
{
    if (rank_set_count(&a->ranks) != rank_set_count(&b->ranks))
        return rank_set_count(&a->ranks) < rank_set_count(&b->ranks);
    if (!a->library.entry != !b->library.entry)
        return a->library.entry;
    return a->site->line < b->site->line;
}

struct answer *rule_library_collective(const struct evidence *evidence)
{
    group_list groups = groups_of(evidence_waits(evidence));
    const struct group *inside = first_in_package(&groups);
    if (!inside || !inside->library.entry)
        return NULL;
    const struct group *odd = inside;
    const struct group *most = inside;
    list_each (group, groups) {
        odd = is_odder(group, odd) ? group : odd;
        most = is_odder(group, most) ? most : group;
    }
    inside = odd->library.entry ? odd : most->library.entry ? most : inside;
    const char *package = inside->library.entry ? inside->library.entry->package : NULL;
    struct answer *answer = answer_new(evidence, LIKELY);
    list_each (waiter, odd->waiters)
        blame_for_activity(answer, (*waiter)->thread);
    struct facts *facts = &answer->facts;
    fact_text(facts, "package", package);
    fact_text(facts, "library_call", inside->call);
    fact_text(facts, "call", odd->call);
    fact_place(facts, "called_at", odd->site);
    if (most != odd) {
        fact_ranks(facts, "others", most->ranks);
        fact_text(facts, "others_call", most->call);
        fact_place(facts, "others_at", most->site);
    }
    return stuck_answer(evidence, answer);
}
