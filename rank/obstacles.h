/* Notes in the record what keeps the library from seeing all of this process. */
#ifndef RANK_OBSTACLES_H
#define RANK_OBSTACLES_H

void obstacles_note(void);

#endif
