#include <inttypes.h>

#include "format/signals.h"
#include "merge/link/classes.h"
#include "merge/link/threads.h"
#include "merge/read/crowd.h"
#include "merge/read/provenance.h"
#include "merge/render/json.h"
#include "merge/render/report.h"
#include "merge/render/thread_use.h"
#include "merge/render/values.h"
#include "merge/render/which_run.h"
#include "merge/symbolize/names.h"
#include "merge/util/words.h"

enum { SCHEMA = 1 };

static json_t *json_ranks(const struct rank_set *ranks)
{
    return json_string(rank_set_text(ranks));
}

static json_t *json_texts(string_list texts)
{
    json_t *array = json_array();
    list_each (text, texts)
        json_array_append_new(array, json_text(*text));
    return array;
}

static void add_thread(json_t *object, const struct thread_dump *thread, const struct trace *trace)
{
    const struct call *call = thread ? thread_call(thread) : NULL;
    json_object_set_new(object, "thread", json_count(thread ? thread_number(thread) : -1));
    json_object_set_new(object, "thread_id", json_count(thread ? (int64_t)thread->state.id : -1));
    json_object_set_new(object, "state", json_text(thread ? thread_state_name(thread) : NULL));
    json_object_set_new(object, "mpi",
                        call ? json_call(thread->rank, &thread->rank->referents, call)
                             : json_null());
    json_add_thread_use(object, thread);
    json_object_set_new(object, "frames", json_frames(&trace->frames));
    json_add_ancestry(object, &trace->ancestry);
}

static json_t *json_stack(const struct thread_dump *thread, uint64_t used)
{
    const struct thread_state *state = &thread->state;
    return json_pack(
        "{so so}", "size",
        json_count(state->stack_low ? (int64_t)(state->stack_high - state->stack_low) : -1), "used",
        json_count((int64_t)used));
}

static json_t *json_culprit(const struct culprit *culprit)
{
    const struct thread_dump *thread = culprit->thread;
    const struct process *process = thread ? &thread->rank->process : NULL;
    json_t *object =
        json_pack("{si so so so}", "rank", culprit->rank, "ranks", json_ranks(&culprit->alike),
                  "host", json_text(process ? process->host : NULL), "phase",
                  json_text(process && process->phase[0] ? process->phase : NULL));
    json_object_set_new(object, "machine",
                        json_text(process ? platform_name(thread->rank->platform) : NULL));
    json_object_set_new(
        object, "page_size",
        json_count(process ? (int64_t)platform_page_bytes(thread->rank->platform) : -1));
    add_thread(object, thread, &culprit->trace);
    json_object_set_new(object, "stack",
                        thread ? json_stack(thread, thread->state.stack_used) : json_null());
    json_object_set_new(
        object, "last_call",
        thread && thread->calls.count
            ? json_call(thread->rank, &thread->rank->referents, list_last(thread->calls))
            : json_null());
    return object;
}

static json_t *json_cause(const struct cause *cause)
{
    if (!cause)
        return json_null();
    return json_pack(
        "{so so so so so}", "signal", json_text(cause->signal ? signal_name(cause->signal) : NULL),
        "address", json_text(signal_is_fault(cause) ? words("0x%" PRIx64, cause->address) : NULL),
        "code", json_integer(cause->code), "exception",
        json_text(cause->flags & CAUSE_EXCEPTION ? name_demangle_type(cause->subject) : NULL),
        "text", json_text(cause->text[0] ? cause->text : NULL));
}

static json_t *json_fact(const struct fact *fact)
{
    json_t *place;
    switch (fact->type) {
    case FACT_NUMBER:
        return json_integer(fact->number);
    case FACT_BYTES:
        return json_count((int64_t)fact->bytes);
    case FACT_SECONDS:
        return json_real(fact->seconds);
    case FACT_TEXT:
        return json_text(fact->text);
    case FACT_TEXTS:
        return json_texts(fact->texts);
    case FACT_RANKS:
    case FACT_THREADS:
        return json_ranks(&fact->set);
    case FACT_PLACE:
        place = json_object();
        json_add_place(place, fact->place);
        return place;
    default:
        return json_true();
    }
}

static json_t *json_facts(const struct answer *answer)
{
    json_t *object = json_object();
    list_each (fact, answer->facts.all)
        json_object_set_new(object, fact->name, json_fact(fact));
    if (answer->hang)
        json_object_set_new(object, "hang",
                            json_pack("{ss so}", "rule", answer->hang->rule->id, "facts",
                                      json_facts(answer->hang)));
    return object;
}

static json_t *json_verdict(const struct verdict *verdict)
{
    json_t *culprits = json_array();
    list_each (culprit, verdict->culprits)
        json_array_append_new(culprits, json_culprit(culprit));
    return json_pack("{ss ss ss so so so so so so so so so}", "kind",
                     verdict_kind_name(verdict->kind), "rule", verdict->answer->rule->id,
                     "certainty", certainty_name(verdict->answer->certainty), "facts",
                     json_facts(verdict->answer), "ranks", json_ranks(&verdict->ranks), "summary",
                     json_text(verdict->summary), "details", json_texts(verdict->details), "advice",
                     json_text(verdict->advice ? verdict->advice : ""), "setting",
                     json_text(verdict->setting), "cause", json_cause(verdict->cause), "moved",
                     verdict->has_earlier_snapshot ? json_ranks(&verdict->moved) : json_null(),
                     "culprits", culprits);
}

static void add_output(json_t *object, const struct verdict *verdict)
{
    json_object_set_new(object, "output", json_texts(verdict->output));
    json_object_set_new(object, "output_rank",
                        json_count(verdict->output.count ? verdict->output_rank : -1));
}

static json_t *json_ends(end_list ends)
{
    json_t *array = json_array();
    list_each (end, ends) {
        json_t *object =
            json_pack("{si so sI ss}", "rank", end->rank, "thread", json_count(end->thread),
                      "thread_id", (json_int_t)end->thread_id, "call", end->call);
        json_add_place(object, end->place);
        json_add_ancestry(object, &end->ancestry);
        json_array_append_new(array, object);
    }
    return array;
}

/* What a list of runs goes by. */
static void add_whereabouts(json_t *object, const struct verdict *verdict)
{
    const struct place *place = verdict_place(verdict);
    json_t *where = place ? json_pack("{so so}", "module", json_text(place->module), "offset",
                                      json_count((int64_t)place->offset))
                          : json_null();
    if (place)
        json_add_place(where, place);
    json_object_set_new(object, "place", where);
    json_object_set_new(object, "hosts", json_texts(job_hosts(verdict->job, &verdict->ranks)));
}

static json_t *json_findings(const struct verdict *verdict)
{
    json_t *array = json_array();
    list_each (finding, verdict->findings) {
        json_t *object =
            json_pack("{ss ss so so so}", "kind", finding->rule->finding, "rule", finding->rule->id,
                      "ranks", json_ranks(&finding->ranks), "thread", json_count(finding->thread),
                      "summary", json_text(finding->summary));
        json_add_place(object, finding->place);
        json_object_set_new(object, "advice", json_text(finding->advice));
        json_object_set_new(object, "count",
                            json_count(finding->times ? (int64_t)finding->times : -1));
        json_object_set_new(object, "ends", json_ends(finding->ends));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *json_stacks(const struct report *report)
{
    json_t *array = json_array();
    struct folded_stacks stacks =
        fold_stacks(report->verdict->job, report->ranks, report->verdict->view);
    list_each (class, stacks.classes) {
        json_t *object = json_pack(
            "{so so sI so si}", "ranks", json_ranks(&class->ranks), "threads",
            json_ranks(&class->thread_numbers), "count", (json_int_t) class->threads, "activity",
            json_text(class->activity), "rank", class->example->rank->process.rank);
        add_thread(object, class->example, &class->trace);
        json_object_set_new(object, "stack", json_stack(class->example, class->stack_used));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *json_job(const struct job *job)
{
    struct overview overview = overview_of(job);
    return json_pack("{so so sI sf so so}", "id", json_text(overview.id), "program",
                     json_text(overview.program), "hosts", (json_int_t)overview.hosts, "seconds",
                     overview.seconds, "folder",
                     json_text(job->run ? path_shown(job->run->path) : NULL), "event",
                     json_count(job->event ? (int64_t)job->event->number : -1));
}

void report_as_json(FILE *file, const struct report *report)
{
    const struct verdict *verdict = report->verdict;
    const struct job *job = verdict->job;
    json_t *root = json_pack(
        "{si so s{si so so so so so} so so so}", "schema", SCHEMA, "job", json_job(job), "ranks",
        "size", job->size, "dumped", json_ranks(&job->dumped), "record_only",
        json_ranks(&job->record_only), "finished", json_ranks(&job->finished), "missing",
        json_ranks(&job->missing), "cores", json_ranks(&job->cores), "verdict",
        json_verdict(verdict), "findings", json_findings(verdict), "stacks", json_stacks(report));
    if (job_is_from_summaries(job))
        json_object_set_new(json_object_get(root, "ranks"), "unread",
                            json_ranks(&job->crowd->unread));
    add_output(json_object_get(root, "verdict"), verdict);
    add_whereabouts(json_object_get(root, "verdict"), verdict);
    json_add_which_run(json_object_get(root, "job"), job);
    json_object_set_new(json_object_get(root, "verdict"), "values", json_values(report->values));
    json_object_set_new(root, "notes", json_texts(report_notes(verdict)));
    json_dumpf(root, file, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    fputc('\n', file);
    json_decref(root);
}
