/* A strand is code that runs in sequence whatever the timing: a thread outside all regions, a
 * member of a team, or a deferred task. An undeferred task, and all within a team of one, continue
 * the strand that met them. Nothing here needs a lock. */
#ifndef RANK_ORDER_STRANDS_H
#define RANK_ORDER_STRANDS_H

#include "rank/order/clocks.h"
#include "rank/threads/threads.h"

enum { MOST_HELD = 4, MOST_DEPENDENCES = 8 };

/* Work that a member has taken on, and that another might have got. */
enum piece {
    PIECE_NONE,
    PIECE_BLOCK,      /* a section, or the body of a single */
    PIECE_BLOCKS,     /* sections, with no word between them */
    PIECE_OPEN_BLOCK, /* a single of gcc's, with no word at its end */
    PIECE_CHUNK,      /* of a dynamic or guided loop */
    PIECE_LOOP,       /* whose schedule we are not told */
};

struct strand {
    struct clock known; /* as things have turned out on this thread */
    uint64_t scope_id;
    struct strand *continues; /* itself, if it is one of its own */
    struct strand *parent;    /* of a task */
    struct strand *group;     /* whose taskgroup waits for it */
    struct team *team;        /* the innermost of several threads */
    struct stamp last_call;
    uint32_t number; /* for order_strand(); 0 until it is asked for */
    uint16_t open_groups;
    uint8_t piece;
    bool is_member, is_final, is_in_master;
    bool waits_unseen;    /* its code can, as far as that has been read */
    bool knows_thread;    /* it has asked which it is on */
    bool keeps_to_thread; /* this task or chunk may make its calls only on a certain one */

    uint8_t held_count;
    uint64_t hold; /* stands for the time since it last held no lock; 0 until a call is made */
    struct meeting *held[MOST_HELD];
    uint32_t dependence_count;
    struct dependence {
        uintptr_t address;
        uint8_t kind;
    } dependences[MOST_DEPENDENCES];

    struct clock at_creation;           /* of a task with dependences */
    struct clock children, descendants; /* those that have ended */
};

struct member {
    struct strand strand;
    uint32_t barrier; /* the number of the one that it is in */
    bool has_dynamic_loop;
    struct stack_place single;  /* where its PIECE_OPEN_BLOCK began */
    struct stamp last_own_call; /* outside all pieces */
    struct clock inherited;     /* what it would know had it got no piece, and made no call */
    struct clock assured;       /* what its piece would know on any other thread too */
};

/* NULL for any other, and for NULL. */
struct member *strand_as_member(struct strand *strand);

/* Whether HYBRID_CHECK follows the order of calls. Only then may the rest of the layer be called.
 */
extern HIDDEN bool order_is_on;

bool strands_prepare(void);

/* NULL if `thread` is, or where we do not follow it: in a device construct, or past a limit. */
struct strand *strand_current(const struct thread *thread);
/* That of the task or member itself, though it may only continue another. */
struct strand *strand_innermost(const struct thread *thread);
/* NULL unless the thread runs the body of a region that has several threads. */
struct member *member_current(const struct thread *thread);
struct strand *strand_of_task(uint32_t scope);
/* Whether some have gone unfollowed for lack of room. */
bool strands_overflowed(void);

/* The strand has waited for what `clock` holds. Both accept NULL for the strand. */
void strand_learn(struct strand *strand, const struct clock *clock, enum bond bond);
void strand_tell(const struct strand *strand, struct clock *clock);
/* Before it lets another go on: if it can wait unseen, that may have been for any call so far. */
void strand_catch_up(struct strand *strand);

/* The rest are the events of OpenMP and of threads. Each comes after its counterpart in
 * track/scopes.h, except where it says otherwise; all accept NULL for the thread. */

void order_thread_create(const struct thread *creator, const struct thread *child);

void order_region_open(const struct thread *thread, uint32_t region);
void order_region_enter(const struct thread *thread);
/* Before region_close(). */
void order_region_close(const struct thread *thread, uint32_t region);
/* The end of a region's body counts as an arrival too. */
void order_barrier_arrive(const struct thread *thread);
void order_barrier_leave(const struct thread *thread);

/* PIECE_NONE ends one. */
void order_piece(const struct thread *thread, enum piece piece);
void order_open_single(const struct thread *thread, struct stack_place place);
void order_master(const struct thread *thread, bool begins);
void order_note_thread_asked(const struct thread *thread);

void order_task_create(const struct thread *thread, uint32_t task, bool is_undeferred,
                       bool is_final);
/* Another task of a taskloop, which `model` stands for or is a part of. */
void order_task_create_sibling(uint32_t task, uint32_t model);
/* Before task_finish(). */
void order_task_end(uint32_t task);
void order_taskwait(const struct thread *thread);
void order_taskgroup_begin(const struct thread *thread);
void order_taskgroup_end(const struct thread *thread);

#endif
