/* What the page knows of a single rank: its host, and in a job of modest size its own threads. */
#include "merge/link/likeness.h"
#include "merge/link/threads.h"
#include "merge/read/twins.h"
#include "merge/render/html/page.h"
#include "merge/util/intern.h"

enum { HOSTS_PER_ITEM = 64, ITEMS_PER_THREAD = 2 };

json_t *page_hosts(struct page *page, const struct page_content *content)
{
    json_t *hosts = json_array();
    list_each (host, content->hosts)
        if (json_array_size(hosts) < page->most * HOSTS_PER_ITEM)
            json_array_append_new(
                hosts, json_pack("[o o]", page_string(host->name), page_set(page, &host->ranks)));
    return hosts;
}

/* All, if there is room for their threads; else those of the time line that fit. */
static rank_list ranks_shown_singly(const struct page *page, const struct page_content *content)
{
    const struct rank_set *allowed = content->report->ranks;
    const size_t room = page->most / ITEMS_PER_THREAD;
    rank_list ranks = {0};
    size_t threads = 0;
    const bool may_fit = allowed || job_count(page->job) <= room;
    const rank_list all = allowed || !may_fit ? page->job->ranks : job_sample(page->job, room);
    list_each (rank, all)
        if (threads <= room && (!allowed || rank_set_has(allowed, (*rank)->process.rank))) {
            threads += (*rank)->threads.count;
            list_add(ranks, *rank);
        }
    if (may_fit && threads <= room)
        return ranks;
    ranks.count = threads = 0;
    list_each (rank, content->lane_ranks)
        if (threads + (*rank)->threads.count <= room) {
            threads += (*rank)->threads.count;
            list_add(ranks, job_any_rank(page->job, (*rank)->process.rank));
        }
    return ranks;
}

static uint64_t stack_key(const struct likeness *likeness, const struct thread_dump *thread)
{
    return intern_number(likeness->id, thread_number(thread) < 0);
}

struct class_members *page_members(const struct page *page, const struct page_content *content,
                                   enum view view)
{
    const class_list *classes = &content->stacks[view].classes;
    struct class_members *members = allocate(classes->count * sizeof *members);
    struct likenesses likenesses = {0};
    struct map by_look = {0};
    list_each (class, *classes)
        *map_place(&by_look,
                   stack_key(likeness_of(&likenesses, class->example, view), class->example),
                   intern_text(0, class->activity)) = class;
    rank_list ranks = ranks_shown_singly(page, content);
    list_each (rank, ranks) {
        list_each (thread, (*rank)->threads) {
            const struct likeness *likeness = likeness_of(&likenesses, thread, view);
            const struct thread_class *class = NULL;
            for (enum detail detail = DETAIL_EXACT; detail <= DETAIL_BARE && !class; detail++)
                class = map_get(
                    &by_look, stack_key(likeness, thread),
                    intern_text(0, signal_or_activity_words(thread, &likeness->top, detail)));
            if (!class || !rank_set_has(&class->ranks, (*rank)->process.rank))
                continue;
            struct class_members *found = &members[class - classes->items];
            if (found->threads.count == 0 || (*list_last(found->threads))->rank != *rank)
                list_add(found->threads, thread);
        }
    }
    return members;
}
