/* What a rank runs to say a warning with its source line, which it cannot look up itself. */
#include <stdlib.h>

#include "cli/command.h"
#include "merge/symbolize/symbolize.h"

static int warn(int count, char **arguments)
{
    if (count != 5)
        fail_usage("give a module, an offset, who, and what");
    const struct place *site = symbolize_live(arguments[1], strtoull(arguments[2], NULL, 16));
    remark("warning: %s: %s %s", place_where(site), arguments[3], arguments[4]);
    return STATUS_DONE;
}

const struct command warn_command = {"warn", "MODULE OFFSET WHO WHAT", .run = warn};
