#include "pmpi/returned_errors.h"

#include <errno.h>

#include "format/text.h"
#include "pmpi/objects.h"
#include "rank/os/system.h"

enum { MOST_ERRORS = 4 };

static struct returned_error errors[MOST_ERRORS];
static uint32_t count;
static uint32_t busy; /* a thread that finds it so leaves its error out */

static bool uses_missing_product(const struct invocation *invocation,
                                 const struct returned_error *error)
{
    enum parameter kind = invocation->signature->object;
    enum parameter product = signature_table[error->call].product;
    bool is_file = kind == FILE_HANDLE || kind == OLD_FILE;
    bool is_window = kind == WIN || kind == OLD_WIN;
    return kind && !invocation->object &&
           product == (is_file     ? NEW_FILE
                       : is_window ? NEW_WIN
                                   : NEW_COMM);
}

/* MPICH's first line is the class, and its last says most. */
static void describe(struct returned_error *error, const struct invocation *invocation, int code)
{
    static char text[LONGEST_ERROR_STRING + 1];
    int length;
    text[0] = '\0';
    mpi.Error_string(code, text, &length);
    text[strcspn(text, "\n")] = '\0';
    char *stack = strstr(text, ", error stack");
    if (stack)
        *stack = '\0';
    *error = (struct returned_error){
        .site = invocation->call->site, .call = invocation->signature->id, .times = 1};
    TEXT_FORMAT(error->text, "%s", text);
    if (has(invocation, NAME))
        memory_read_text(error->file, argument(invocation, NAME), sizeof error->file);
}

static void note(const struct invocation *invocation, int code)
{
    for (struct returned_error *error = errors; error < errors + count; error++) {
        if (error->site == invocation->call->site && error->call == invocation->signature->id) {
            error->times += error->times < UINT32_MAX;
            return;
        }
        if (!uses_missing_product(invocation, error))
            continue;
        /* To close what did not open is only tidiness. */
        if (!error->next_site && invocation->signature->object < OLD_COMM) {
            error->next_call = invocation->signature->id;
            error->next_site = invocation->call->site;
        }
        return;
    }
    if (count < MOST_ERRORS) {
        describe(&errors[count], invocation, code);
        STORE(count, count + 1);
    }
}

COLD void returned_error_note(const struct invocation *invocation, int code)
{
    /* Programs delete a file without asking whether there is one. */
    if (invocation->signature->id == CALL_File_delete || SWAP(busy, true))
        return;
    int saved_errno = errno;
    note(invocation, code);
    errno = saved_errno;
    STORE(busy, false);
}

void returned_error_made_good(enum call_id id)
{
    if (!LOAD(count) || SWAP(busy, true))
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (errors[i].call != id || errors[i].next_site)
            errors[kept++] = errors[i];
    STORE(count, kept);
    STORE(busy, false);
}

void returned_errors_write(struct dump_writer *writer)
{
    dump_write_array(writer, SECTION_RETURNED_ERRORS, 0, errors, sizeof *errors,
                     min_u64(LOAD(count), MOST_ERRORS));
}
