#include "merge/diagnose/crash.h"

#include <signal.h>
#include <string.h>

#include "format/signals.h"
#include "merge/diagnose/diagnose.h"
#include "merge/link/threads.h"
#include "merge/symbolize/names.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

enum { NULL_PAGE_BYTES = 65536 };

const char *signal_words(const struct rank_dump *rank)
{
    char what[256];
    return words_foreign(signal_describe(&rank->cause, rank->process.pid, what, sizeof what),
                         sizeof what);
}

static bool has_frame_called(const struct thread_dump *thread, const char *const *names)
{
    for (size_t i = 0; thread && i < thread->frames.count; i++) {
        const struct place *place = symbolize_frame(thread->rank, &thread->frames.items[i]);
        if (place->library == LIBRARY_PROGRAM)
            break;
        for (const char *const *name = names; place->function && *name; name++)
            if (strcmp(place->function, *name) == 0)
                return true;
    }
    return false;
}

/* Without a source line, a frame may as well be in a network driver that we do not know. */
bool is_in_callback(const struct thread_dump *thread)
{
    bool in_program = false;
    for (size_t i = 0; thread && thread_call(thread) && i < thread->frames.count; i++) {
        const struct place *place = symbolize_frame(thread->rank, &thread->frames.items[i]);
        if (in_program && place->library == LIBRARY_MPI)
            return true;
        in_program |= place->library == LIBRARY_PROGRAM && place->line;
    }
    return false;
}

/* The call that the thread is in may be one that a signal handler has made since. */
static bool struck_inside_mpi(const struct thread_dump *thread)
{
    if (!thread || thread_doing(thread) != DOING_MPI || is_in_callback(thread))
        return false;
    list_each (frame, thread->frames) {
        const struct place *place = symbolize_frame(thread->rank, frame);
        if (place->library == LIBRARY_MPI || place->library == LIBRARY_HYBRID)
            return true;
        if (place->library == LIBRARY_PROGRAM && place->line)
            return false;
    }
    return true;
}

/* Returning to such an address faults in the returning function, and gives no address. A function
 * without a line may be in assembly, whose caller the unwinder can get wrong. */
static bool returns_to_no_address(const struct cause *cause, const struct thread_dump *thread)
{
    if (!thread || cause->signal != SIGSEGV || cause->code != SI_KERNEL || thread->frames.count < 2)
        return false;
    uint64_t caller = thread->frames.items[1].pc;
    return !rank_module(thread->rank, caller) && !address_is_possible(caller) &&
           symbolize_frame(thread->rank, thread->frames.items)->line;
}

/* Between its own frames and the end of its stack, a thread faults only by running off an array. */
static bool runs_off_the_stack(const struct cause *cause, const struct thread_dump *thread)
{
    enum { PAGE_BYTES = 4096 };
    if (!thread || cause->signal != SIGSEGV || !signal_is_fault(cause) ||
        cause->access == ACCESS_EXECUTE || thread->frames.count == 0)
        return false;
    uint64_t sp = thread->frames.items[0].sp;
    uint64_t top = thread->state.stack_high;
    uint64_t touched = cause->address + thread->stack_shift;
    return sp >= thread->state.stack_low && sp < top && touched > sp && touched < top + PAGE_BYTES;
}

static const char *crash_advice(const struct cause *cause, const struct thread_dump *thread)
{
    static const char *const allocators[] = {
        "malloc", "free", "realloc", "calloc", "posix_memalign", "aligned_alloc", "memalign", NULL};
    if ((cause->flags & CAUSE_EXCEPTION) && strcmp(cause->subject, "St9bad_alloc") == 0)
        return "It asked for more memory than it could get: check the size, and `ulimit -v`.";
    if (cause->flags & CAUSE_EXCEPTION)
        return thread && thread_team(thread) ? "Catch it inside the region or task that throws it: "
                                               "an exception may not leave one."
                                             : "Catch it, or remove its cause.";
    if (thread && signal_is_from_outside(cause, thread->rank->process.pid))
        return "The signal came from outside, so this is only where the rank happened to be.";
    if (has_frame_called(thread, allocators))
        return "The heap is corrupt: look for a double free or a write out of bounds, here or "
               "earlier. "
               "A build with -fsanitize=address finds the place.";
    if (runs_off_the_stack(cause, thread))
        return "It ran past the end of a local or private array, up to the top of its stack: check "
               "the bounds of that loop or copy.";
    if (returns_to_no_address(cause, thread) || strstr(cause->text, "stack smashing"))
        return "The function's frame was overwritten: look for a write past the end of one of its "
               "local arrays. A build with -fsanitize=address or -fcheck=bounds finds the place.";
    if (cause->signal == SIGABRT)
        return strstr(cause->text, "Assertion")
                   ? "Find out why the asserted condition does not hold."
                   : "The program gave up; its own output may say why.";
    if (struck_inside_mpi(thread))
        return "It failed inside MPI: check the buffers, counts and handles that this call was "
               "given.";
    if (cause->signal == SIGPIPE)
        return "Find out why the other end has closed: its process may have failed first.";
    if (cause->signal == SIGXFSZ)
        return "Raise `ulimit -f`, or write less.";
    if (cause->signal == SIGFPE)
        return "Check the operands on that line.";
    if (cause->signal == SIGILL)
        return "Check that the binary was built for this node's processor. Compilers also put this "
               "instruction where the code's behaviour is undefined.";
    if (!signal_is_fault(cause))
        return cause->signal == SIGSEGV || cause->signal == SIGBUS
                   ? "Check the pointers on that line."
                   : "Look at that line.";
    if (cause->access == ACCESS_EXECUTE)
        return "It called through a null or wild function pointer, or a return address was "
               "overwritten.";
    if (cause->address < NULL_PAGE_BYTES)
        return "That is a null pointer, or an array that is not allocated.";
    const struct scope *scope = thread ? thread_scope(thread) : NULL;
    if (scope && scope_is_for_device(scope))
        return "Check the construct's map clauses: each array section must lie within its array, "
               "and cover all that the region uses.";
    if (scope && scope->kind != SCOPE_PARALLEL)
        return "Check the indices on that line, and that its data outlives the task: a task can "
               "run "
               "after its creator has moved on.";
    return "Check the indices and pointers on that line; -fsanitize=address or -fcheck=bounds can "
           "help.";
}

void explain_crash(struct verdict *verdict, const struct rank_dump *rank,
                   const struct thread_dump *thread, const char *who)
{
    const struct cause *cause = &rank->cause;
    const char *what = signal_words(rank);
    verdict->kind = VERDICT_CRASH;
    verdict->summary = words("%s: %s.", who, what);
    verdict->advice = crash_advice(cause, thread);
    if (cause->flags & CAUSE_EXCEPTION)
        verdict->summary =
            words("%s: uncaught exception %s%s", who, name_demangle_type(cause->subject),
                  cause->text[0] ? words(": %s", words_foreign(cause->text, SIZE_MAX)) : ".");
    else if (cause->text[0])
        verdict->summary =
            words("%s: %s: %s", who, what, words_foreign(cause->text, strcspn(cause->text, "\n")));
    if (!thread || diagnose_overflow(verdict, thread, who))
        return;
    const struct place *top =
        thread->frames.count ? symbolize_frame(rank, thread->frames.items) : NULL;
    if (top && top->library != LIBRARY_PROGRAM && cause->code > 0)
        verdict_detail(verdict, "It struck inside %s%s.", top->module,
                       top->function ? words(", in %s", place_name(top)) : "");
    if (thread->state.transfer)
        verdict_detail(verdict, "The thread was %s.", thread_device_words(thread));
    if (cause->flags & CAUSE_HANDLER_STUCK)
        verdict_detail(verdict,
                       "A handler for this signal, the program's or a library's, never finished.");
    if (cause->flags & CAUSE_PROVISIONAL)
        verdict_detail(verdict, "The rank died before its handler for this signal had returned, so "
                                "it may have been killed for another reason.");
}
