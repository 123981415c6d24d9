/* A piece of a program, or a library, with one function whose name the test chooses. */
#ifndef NAME
#define NAME part
#endif

void *NAME(void);

void *NAME(void)
{
    return 0;
}
