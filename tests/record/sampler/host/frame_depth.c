/* Reading a frame's size from its function's code. */
#include "record/sampler/host/host.h"
#include "support/support.h"

#ifdef __x86_64__

#define FRAME "\x55\x48\x89\xe5" /* push %rbp; mov %rsp,%rbp */
#define PUSH "\x53"
#define TAKE_24 "\x48\x83\xec\x18"
#define TAKE_RAX "\x48\x29\xc4"
#define ALIGN "\x48\x83\xe4\xc0"
#define CALL "\xe8\x01\x01\x01\x01"
#define JUMP "\x75\xf0"
#define LEAVE "\x48\x8d\x65\xf8\x5b\x5d\xc3" /* lea -8(%rbp),%rsp; pop %rbx; pop %rbp; ret */

/* At the end of `before`, or -1. */
static int64_t depth_at(const char *before, const char *after) {
    const char *code = kept(text_format("%s%s", before, after));
    uint64_t depth;
    return host_frame_depth((const uint8_t *)code, strlen(code), strlen(before), &depth) ? (int64_t)depth : -1;
}

Test(frame_depth, is_the_prologue_and_the_pushed_arguments) {
    cr_assert_eq(depth_at(FRAME CALL, LEAVE), 0);
    cr_assert_eq(depth_at(FRAME PUSH TAKE_24 CALL, LEAVE), 32);
    cr_assert_eq(depth_at(JUMP FRAME PUSH TAKE_24 CALL JUMP CALL, LEAVE), 32);
    cr_assert_eq(depth_at(FRAME PUSH CALL LEAVE CALL, ""), 8);
    cr_assert_eq(depth_at(FRAME PUSH JUMP PUSH PUSH CALL, LEAVE), 24);
}

Test(frame_depth, is_unknown_where_only_running_would_tell) {
    cr_assert_eq(depth_at(PUSH CALL, LEAVE), -1);
    cr_assert_eq(depth_at(FRAME ALIGN TAKE_24 CALL, LEAVE), -1);
    cr_assert_eq(depth_at(FRAME PUSH CALL, TAKE_RAX JUMP LEAVE), -1);
    cr_assert_eq(depth_at(FRAME PUSH JUMP TAKE_24 JUMP CALL, LEAVE), -1);
}

#endif
