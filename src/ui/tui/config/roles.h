/* The one table of colour roles. Drawing names a role; a theme says what it looks like. */
#pragma once

/* Each row: the constant, and the name in theme files. tuiprof-theme(5) says where each shows. */
#define ROLES(ROLE)                                                                                                    \
    ROLE(TEXT, "text")                                                                                                 \
    ROLE(DIM, "dim")                                                                                                   \
    ROLE(HEADING, "heading")                                                                                           \
    ROLE(SELECTED, "selected")                                                                                         \
    ROLE(MATCH, "match")                                                                                               \
    ROLE(WARNING, "warning")                                                                                           \
    ROLE(HEADER, "header")                                                                                             \
    ROLE(TITLE, "title")                                                                                               \
    ROLE(LIVE, "live")                                                                                                 \
    ROLE(ALERT, "alert")                                                                                               \
    ROLE(TAB, "tab")                                                                                                   \
    ROLE(TAB_ACTIVE, "tab-active")                                                                                     \
    ROLE(BREADCRUMBS, "trail")                                                                                         \
    ROLE(COLUMNS, "columns")                                                                                           \
    ROLE(FOOTER, "footer")                                                                                             \
    ROLE(KEY, "key")                                                                                                   \
    ROLE(MESSAGE, "message")                                                                                           \
    ROLE(GUIDE, "guide")                                                                                               \
    ROLE(ACTIVITY, "activity")                                                                                         \
    ROLE(ACTIVITY_OUTSIDE, "activity-outside")                                                                         \
    ROLE(RUNNABLE, "runnable")                                                                                         \
    ROLE(BLOCKED, "blocked")                                                                                           \
    ROLE(HOT, "hot")                                                                                                   \
    ROLE(WARM, "warm")                                                                                                 \
    ROLE(INLINED, "inlined")                                                                                           \
    ROLE(KERNEL, "kernel")                                                                                             \
    ROLE(PLACE, "place")                                                                                               \
    ROLE(GROWN, "grown")                                                                                               \
    ROLE(SHRUNK, "shrunk")                                                                                             \
    ROLE(FLAME_1, "flame-1")                                                                                           \
    ROLE(FLAME_2, "flame-2")                                                                                           \
    ROLE(FLAME_3, "flame-3")                                                                                           \
    ROLE(FLAME_INLINED_1, "flame-inlined-1")                                                                           \
    ROLE(FLAME_INLINED_2, "flame-inlined-2")                                                                           \
    ROLE(FLAME_KERNEL_1, "flame-kernel-1")                                                                             \
    ROLE(FLAME_KERNEL_2, "flame-kernel-2")                                                                             \
    ROLE(FLAME_GROWN_1, "flame-grown-1")                                                                               \
    ROLE(FLAME_GROWN_2, "flame-grown-2")                                                                               \
    ROLE(FLAME_SHRUNK_1, "flame-shrunk-1")                                                                             \
    ROLE(FLAME_SHRUNK_2, "flame-shrunk-2")                                                                             \
    ROLE(FLAME_PLAIN, "flame-plain")                                                                                   \
    ROLE(FLAME_MATCH, "flame-match")                                                                                   \
    ROLE(FLAME_SELECTED, "flame-selected")                                                                             \
    ROLE(HOST, "host-instruction")                                                                                     \
    ROLE(ADDRESS, "address")                                                                                           \
    ROLE(MNEMONIC, "mnemonic")                                                                                         \
    ROLE(JUMP, "jump-arrow")                                                                                           \
    ROLE(CALL_TARGET, "call-target")                                                                                   \
    ROLE(SOURCE, "source")                                                                                             \
    ROLE(LINE_NUMBER, "line-number")                                                                                   \
    ROLE(LINKED, "linked")

#define ROLE_CONSTANT(constant, name) ROLE_##constant,
enum role {
    ROLES(ROLE_CONSTANT) ROLE_COUNT,
};
#undef ROLE_CONSTANT

/* The role of a percentage: hot from 5, warm from 0.5, else dim. */
static inline enum role role_of_percent(double percent) {
    if (percent >= 5)
        return ROLE_HOT;
    return percent >= 0.5 ? ROLE_WARM : ROLE_DIM;
}
