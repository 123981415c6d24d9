#include "cli/time_limit.h"

#include <math.h>
#include <stddef.h>
#include <sys/time.h>

double time_limit_seconds_left(void)
{
    struct itimerval timer = {0};
    getitimer(ITIMER_REAL, &timer);
    double left = (double)timer.it_value.tv_sec + (double)timer.it_value.tv_usec / 1e6;
    return left > 0 ? left : INFINITY;
}

void time_limit_lift(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}
