#include "pmpi/signatures.h"

const struct signature *const signature_table = signatures;
