/* The table of rules. A rule is a row of rules.def and a pure function, which returns NULL unless
 * it applies. The first row that answers gives the verdict; of the findings, all may answer. */
#ifndef MERGE_RULES_RULES_H
#define MERGE_RULES_RULES_H

#include "merge/rules/answer.h"

/* What must hold for a rule to be asked, so that its function need not check it. */
enum occasion {
    ON_SNAPSHOT,
    ON_STILLNESS,    /* a snapshot in which the waits have lasted long enough to mean something */
    ON_STUCK,        /* and all ranks answered, and a thread can never move or none runs */
    ON_DEATH,        /* evidence->deaths came first */
    ON_REQUEST,      /* evidence->request came first */
    ON_INTERRUPTION, /* a snapshot that was asked for, or a time limit or Ctrl-C for all ranks */
    ON_FAILURE,      /* there is an evidence->first */
    ON_SIGNAL,       /* and a signal ended it */
    ON_ATTACHMENT,   /* evidence->is_attached; then no other occasion holds */
    ON_ANY,
    FOR_FINDINGS,
};

struct rule {
    const char *id;
    enum occasion occasion;
    enum verdict_kind kind;
    struct answer *(*ask)(const struct evidence *evidence);
    const char *finding; /* the kind of finding that its sightings become */
    bool leads;          /* on a culprit, that finding is told with the verdict */
    bool compares_all;   /* so it is not asked where some are unread, and has no use for twins */

    /* Templates over its facts: see wording/template.h. */
    const char *summary;
    const char *details;
    const char *advice;

    /* For `hybrid explain` and the manual. */
    const char *means;
    const char *causes;
    const char *fix;
};

extern const struct rule rules[];
extern const size_t rule_count;

typedef LIST(const struct answer *) answer_list;

/* Never NULL. */
const struct answer *rules_verdict(const struct evidence *evidence);
answer_list rules_findings(const struct evidence *evidence);
/* What the rules for stuck threads say of a job that has ended; NULL if nothing. */
const struct answer *rules_hang_before_end(const struct evidence *evidence);

const char *verdict_kind_name(enum verdict_kind kind);
const char *certainty_name(enum certainty certainty);

#endif
