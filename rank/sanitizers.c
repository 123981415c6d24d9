/* gcc's AddressSanitizer ends a program in which any library is loaded before its own, for fear
 * that this one replaces malloc. We do not. A program's own definition still comes first. */
#include "rank/base.h"

const char *__asan_default_options(void);
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
