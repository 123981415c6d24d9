/* JSON Lines and CSV: the same fields, one call to a line. */
#include <stdlib.h>

#include "merge/render/calls.h"
#include "merge/render/json.h"
#include "merge/util/words.h"

static json_t *json_seconds(double seconds, bool known)
{
    return known ? json_real(seconds) : json_null();
}

static json_t *json_listed(const struct listed_call *listed)
{
    const struct past_call *past = &listed->past;
    json_t *object =
        json_pack("{si so sI}", "rank", past->rank->process.rank, "thread",
                  json_count(past->call->thread_num), "thread_id", (json_int_t)past->thread_id);
    json_object_update_new(object, json_call(past->rank, past->referents, past->call));
    json_add_place(object, listed->site);
    json_object_update_new(
        object,
        json_pack("{so so sI sb sb sb so}", "time", json_seconds(listed->time, listed->time >= 0),
                  "duration", json_seconds(listed->duration, listed->time >= 0), "count",
                  (json_int_t)listed->count, "fruitless", (past->call->flags & CALL_FRUITLESS) != 0,
                  "returned", listed->returned, "failed", (past->call->flags & CALL_FAILED) != 0,
                  "stack_depth",
                  json_count(past->call->stack_depth ? (int64_t)past->call->stack_depth : -1)));
    return object;
}

static bool print_json(const struct listed_call *listed, void *file)
{
    json_t *object = json_listed(listed);
    json_add_ancestry(object, &listed->ancestry);
    json_dumpf(object, file, JSON_COMPACT | JSON_REAL_PRECISION(13));
    fputc('\n', file);
    json_decref(object);
    return false;
}

void calls_as_json(struct call_listing *listing)
{
    calls_each(listing, print_json, listing->file);
}

static const char *const columns[] = {
    "rank",   "thread", "thread_id", "call",     "function",   "file",      "line",
    "module", "offset", "time",      "duration", "count",      "fruitless", "returned",
    "failed", "peer",   "tag",       "source",   "source_tag", "root",      "bytes",
    "op",     "comm",   "comm_id",   "number",   "stack_depth"};

static bool print_csv(const struct listed_call *listed, void *file)
{
    json_t *object = json_listed(listed);
    for (size_t i = 0; i < LENGTH_OF(columns); i++) {
        const json_t *value = json_object_get(object, columns[i]);
        if (json_is_string(value))
            fputs(csv_text(json_string_value(value)), file);
        else if (!json_is_null(value))
            json_dumpf(value, file, JSON_ENCODE_ANY | JSON_REAL_PRECISION(13));
        fputc(',', file);
    }
    fprintf(file, "%s\n", csv_text(ancestry_words(&listed->ancestry, true)));
    json_decref(object);
    return false;
}

void calls_as_csv(struct call_listing *listing)
{
    for (size_t i = 0; i < LENGTH_OF(columns); i++)
        fprintf(listing->file, "%s,", columns[i]);
    fputs("ancestry\n", listing->file);
    calls_each(listing, print_csv, listing->file);
}
