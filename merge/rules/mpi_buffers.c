/* The rules that tie a fault to a buffer that MPI was given. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "format/calls.h"
#include "format/datatypes.h"
#include "format/text.h"
#include "merge/evidence/frames.h"
#include "merge/read/twins.h"
#include "merge/rules/mpi_errors.h"
#include "merge/symbolize/mpi_site.h"
#include "merge/util/words.h"

enum { NULL_PAGE = 4096 };

struct suspect {
    const struct rank_dump *rank;
    const struct operand *operand;
};

static bool is_freed(const struct operand *operand)
{
    return operand->ground == GROUND_FREED_BLOCK || operand->ground == GROUND_SPOILED_BLOCK;
}

static bool is_gone(const struct operand *operand)
{
    return operand->reach && (operand->ground == GROUND_UNMAPPED || is_freed(operand));
}

static bool is_too_small(const struct operand *operand)
{
    return operand->ground != GROUND_UNKNOWN && !is_gone(operand) && operand->reach > operand->room;
}

static bool is_bad(const struct operand *operand)
{
    return is_gone(operand) || is_too_small(operand);
}

static bool failed_inside_mpi(const struct evidence *evidence)
{
    return failing_call(evidence) && !is_in_callback(evidence->failing);
}

/* Where the kernel copies for MPI, a bad buffer is no signal but an error, on either side. */
static bool kernel_may_have_refused(const struct evidence *evidence)
{
    const struct cause *cause = &evidence->first->cause;
    if (!failed_inside_mpi(evidence))
        return false;
    if (cause->kind == CAUSE_SIGNAL)
        return cause->signal == SIGABRT && !cause->text[0];
    if (cause->kind == CAUSE_EXIT)
        return rule_mpi_error(evidence) != NULL;
    return mpi_error_says(evidence, "other") || mpi_error_says(evidence, "intern") ||
           mpi_error_says(evidence, "buffer");
}

/* A receive may name more room than its buffer has, and do no harm. */
static bool kernel_would_refuse(const struct operand *operand)
{
    return is_bad(operand) && !is_freed(operand) && (is_gone(operand) || !operand->is_written);
}

/* How well it explains the first rank's end; 0 for not at all. */
static int weight_of(const struct evidence *evidence, const struct operand *operand)
{
    const struct cause *cause = &evidence->first->cause;
    bool inside = failed_inside_mpi(evidence);
    if (!is_bad(operand))
        return 0;
    if (operand->holds_fault && inside)
        return (cause->access == ACCESS_WRITE) == operand->is_written ? 5 : 4;
    if ((operand->ground == GROUND_OVERRUN_BLOCK || operand->ground == GROUND_SPOILED_BLOCK) &&
        operand->is_written)
        return cause->signal == SIGABRT || cause->signal == SIGSEGV ? 3 : 0;
    if (operand->ground == GROUND_FREED_BLOCK && operand->time == OPERAND_PENDING &&
        operand->is_written && inside && (cause->signal == SIGABRT || cause->signal == SIGSEGV))
        return 2;
    /* The call may have written over MPI's own memory, so that the fault is anywhere. */
    if (inside && operand->time == OPERAND_CURRENT && is_too_small(operand) &&
        cause->kind == CAUSE_SIGNAL)
        return 2;
    return kernel_may_have_refused(evidence) && kernel_would_refuse(operand);
}

static bool may_have_been_read_by_first(const struct evidence *evidence,
                                        const struct operand *operand)
{
    return operand->peer == evidence->first->process.rank ||
           (operand->call == failing_call(evidence)->id &&
            class_is_collective(call_class(operand->call)));
}

static struct suspect find_suspect(const struct evidence *evidence)
{
    struct suspect suspect = {evidence->first};
    int most = 0;
    list_each (operand, evidence->first->operands) {
        int weight = weight_of(evidence, operand);
        suspect.operand = weight > most ? operand : suspect.operand;
        most = weight > most ? weight : most;
    }
    if (suspect.operand || !kernel_may_have_refused(evidence))
        return suspect;
    list_each (rank, *job_every_rank(evidence->job))
        list_each (operand, (*rank)->operands)
            if (kernel_would_refuse(operand) && may_have_been_read_by_first(evidence, operand))
                return (struct suspect){*rank, operand};
    return suspect;
}

static void add_operand(struct facts *facts, struct suspect suspect)
{
    const struct operand *operand = suspect.operand;
    fact_text(facts, "buffer_call", call_name(operand->call, false));
    fact_place(facts, "buffer_at", symbolize_mpi_site(suspect.rank, operand->site, operand->call));
    fact_flag(facts, "current", operand->time == OPERAND_CURRENT);
    fact_flag(facts, "pending", operand->time == OPERAND_PENDING);
    fact_flag(facts, "earlier", operand->time == OPERAND_PAST);
    fact_flag(facts, "writes", operand->is_written);
    fact_flag(facts, "null", operand->buffer < NULL_PAGE);
    fact_flag(facts, "gone", is_gone(operand));
    fact_flag(facts, "freed", is_freed(operand));
    if (is_gone(operand) || operand->ground == GROUND_GPU)
        return;
    fact_bytes(facts, "reach", operand->reach);
    fact_bytes(facts, "room", operand->room);
    if (strcmp(words_bytes(operand->reach), words_bytes(operand->room)) == 0)
        fact_bytes(facts, "excess", operand->reach - operand->room);
    fact_flag(facts, "in_block", operand->ground != GROUND_MAPPING);
    fact_flag(facts, "by_displacements", operand->is_vector);
    fact_flag(facts, "plain_count", !operand->is_vector);
    fact_number(facts, "count", operand->count);
    fact_text(facts, "datatype", datatype_name(operand->type));
    fact_bytes(facts, "item_size", operand->item_size);
    if (operand->shares > 1)
        fact_number(facts, "members", operand->shares);
}

static struct answer *with_suspect(const struct evidence *evidence, struct answer *answer,
                                   struct suspect suspect)
{
    if (!answer)
        return NULL;
    add_operand(&answer->facts, suspect);
    answer->certainty = suspect.operand->holds_fault ? PROVED : LIKELY;
    if (suspect.rank != evidence->first) {
        const struct process *owner = &suspect.rank->process;
        blame_nobody_yet(answer);
        blame(answer, owner->rank, rank_thread(suspect.rank, owner->mpi_thread),
              "gave MPI that buffer");
        fact_number(&answer->facts, "owner", owner->rank);
    }
    return answer;
}

static struct answer *crash_on(const struct evidence *evidence, struct suspect suspect)
{
    /* MPICH exits, rather than aborts, when one of its assertions fails. */
    bool has_exited = evidence->first->cause.kind == CAUSE_EXIT;
    return with_suspect(
        evidence, has_exited ? rule_mpi_error(evidence) : signal_answer(evidence, LIKELY), suspect);
}

static struct answer *crash_if_buffer(const struct evidence *evidence,
                                      bool (*applies)(const struct operand *))
{
    struct suspect suspect = find_suspect(evidence);
    return suspect.operand && applies(suspect.operand) ? crash_on(evidence, suspect) : NULL;
}

/* UCX prints a backtrace before it aborts, which may change errno. */
static bool failed_in_kernel_copy(const struct evidence *evidence)
{
    frames_each (at, evidence->failing)
        if (at.place->module && text_starts(at.place->module, "libuct_cma"))
            return true;
    return evidence->first->shortages.count && evidence->first->shortages.items->error == EFAULT;
}

/* A GPU-aware MPI has such buffers at any failure, so one counts only if the fault is in it, or if
 * the kernel could not copy a message. */
static struct suspect find_gpu_buffer(const struct evidence *evidence)
{
    const struct rank_dump *first = evidence->first;
    list_each (operand, first->operands)
        if (operand->ground == GROUND_GPU && operand->holds_fault && failed_inside_mpi(evidence))
            return (struct suspect){first, operand};
    if (!kernel_may_have_refused(evidence) || !failed_in_kernel_copy(evidence) ||
        find_suspect(evidence).operand)
        return (struct suspect){0};
    list_each (operand, first->operands)
        if (operand->ground == GROUND_GPU && operand->is_written)
            return (struct suspect){first, operand};
    list_each (rank, *job_every_rank(evidence->job))
        list_each (operand, (*rank)->operands)
            if (operand->ground == GROUND_GPU && may_have_been_read_by_first(evidence, operand))
                return (struct suspect){*rank, operand};
    return (struct suspect){0};
}

struct answer *rule_gpu_buffer_in_mpi(const struct evidence *evidence)
{
    struct suspect suspect = find_gpu_buffer(evidence);
    if (!suspect.operand)
        return NULL;
    struct answer *answer = evidence->first->cause.kind == CAUSE_MPI_ERROR
                                ? with_suspect(evidence, rule_mpi_error(evidence), suspect)
                                : crash_on(evidence, suspect);
    if (answer)
        answer->certainty = LIKELY;
    return answer;
}

struct answer *rule_buffer_too_small(const struct evidence *evidence)
{
    return crash_if_buffer(evidence, is_too_small);
}

struct answer *rule_buffer_gone(const struct evidence *evidence)
{
    return crash_if_buffer(evidence, is_gone);
}

struct answer *rule_buffer_refused(const struct evidence *evidence)
{
    struct suspect suspect = evidence->first->cause.kind == CAUSE_MPI_ERROR ? find_suspect(evidence)
                                                                            : (struct suspect){0};
    return suspect.operand ? with_suspect(evidence, rule_mpi_error(evidence), suspect) : NULL;
}
