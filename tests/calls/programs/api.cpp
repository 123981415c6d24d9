// The same program, compiled as C++.
#include "api.c" // NOLINT(bugprone-suspicious-include)
