#include "merge/evidence/growth.h"
#include "merge/read/twins.h"
#include "merge/render/html/page.h"

enum { MOST_BLAMED = 3, MOST_OTHERS = 2 };

static void add_course(struct page_content *content, const struct rank_dump *rank)
{
    usage_course course =
        rank ? usage_course_of(content->report->verdict->job, rank) : (usage_course){0};
    if (course.count > 1)
        list_add(content->courses, {rank, course});
}

static void add_first_courses(struct page_content *content, struct rank_set ranks, size_t most)
{
    const struct job *job = content->report->verdict->job;
    struct rank_set present = {0};
    rank_set_add_all(&present, &job->dumped);
    rank_set_add_all(&present, &job->record_only);
    ranks = rank_set_common(&ranks, &present);
    if (content->report->ranks)
        ranks = rank_set_common(&ranks, content->report->ranks);
    list_each (range, ranks.ranges)
        for (int number = range->first; number <= range->last && most > 0; number++, most--)
            add_course(content, job_any_rank(job, number));
}

void page_choose_courses(struct page_content *content)
{
    const struct verdict *verdict = content->report->verdict;
    add_first_courses(content, verdict->ranks, MOST_BLAMED);
    add_first_courses(content, rank_set_complement(&verdict->ranks, verdict->job->size),
                      MOST_OTHERS);
}

json_t *page_courses(const struct page *page, const struct page_content *content)
{
    json_t *courses = json_array();
    for (size_t i = 0; i < content->courses.count && i < page->most; i++) {
        const struct rank_dump *rank = content->courses.items[i].rank;
        json_t *samples = json_array();
        list_each (sample, content->courses.items[i].course)
            json_array_append_new(samples,
                                  json_pack("[f f f f f]", (double)sample->seconds,
                                            (double)sample->resident, (double)sample->address_space,
                                            (double)sample->descriptors, (double)sample->threads));
        json_array_append_new(courses,
                              json_pack("{si so s[f f f f]}", "rank", rank->process.rank, "samples",
                                        samples, "limits", (double)rank->process.memory_limit,
                                        (double)rank->resources.address_limit,
                                        (double)rank->resources.descriptor_limit, 0.0));
    }
    return courses;
}
