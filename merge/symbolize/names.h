/* From the names of the linker to those of the programmer. */
#ifndef MERGE_SYMBOLIZE_NAMES_H
#define MERGE_SYMBOLIZE_NAMES_H

/* C++ and Fortran module procedures; anything else stays. Valid UTF-8. */
const char *name_demangle(const char *symbol);
/* What std::type_info::name() gives. */
const char *name_demangle_type(const char *type);

/* Without a return type, parameters or template arguments, to fit a line. */
const char *name_shorten(const char *name);

#endif
