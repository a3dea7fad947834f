/* The one table of actions, with their keys and help. The help screen, the hints and the settings file read it. */
#pragma once

/* Where an action applies. A view is in several; for a key that they share, the later context is asked first. */
enum context {
    CONTEXT_GENERAL,
    CONTEXT_PROFILE,
    CONTEXT_FILTER,
    CONTEXT_LIVE,
    CONTEXT_TREE,
    CONTEXT_NEIGHBOURS,
    CONTEXT_FLAME,
    CONTEXT_THREADS,
    CONTEXT_ANNOTATE,
    CONTEXT_PICKER,
    CONTEXT_COUNT,
};

#define IN_CONTEXT(context) (1U << (context))
/* What every view of a profile is in, beside a context of its own. */
#define PROFILE_CONTEXTS                                                                                               \
    (IN_CONTEXT(CONTEXT_GENERAL) | IN_CONTEXT(CONTEXT_PROFILE) | IN_CONTEXT(CONTEXT_FILTER) | IN_CONTEXT(CONTEXT_LIVE))

/* Each row: the constant, the context, the name in the settings file, the keys, and the help. In context order. */
#define ACTIONS(ACTION)                                                                                                \
    ACTION(UP, GENERAL, "up", "Up k", "Move up")                                                                       \
    ACTION(DOWN, GENERAL, "down", "Down j", "Move down")                                                               \
    ACTION(PAGE_UP, GENERAL, "page-up", "PgUp Ctrl-B", "Move up a page")                                               \
    ACTION(PAGE_DOWN, GENERAL, "page-down", "PgDn Space Ctrl-F", "Move down a page")                                   \
    ACTION(FIRST, GENERAL, "first", "Home", "Go to the first row")                                                     \
    ACTION(LAST, GENERAL, "last", "End G", "Go to the last row")                                                       \
    ACTION(SEARCH, GENERAL, "search", "/", "Search by text or regular expression")                                     \
    ACTION(SEARCH_NEXT, GENERAL, "search-next", "n", "Go to the next match")                                           \
    ACTION(SEARCH_PREVIOUS, GENERAL, "search-previous", "N", "Go to the previous match")                               \
    ACTION(BACK, GENERAL, "back", "Esc Backspace", "Go back: close, end the search, zoom out or undo")                 \
    ACTION(THEME, GENERAL, "next-theme", "Ctrl-T", "Switch to the next theme")                                         \
    ACTION(REDRAW, GENERAL, "redraw", "Ctrl-L", "Redraw the screen")                                                   \
    ACTION(HELP, GENERAL, "help", "? h F1", "Show the keys")                                                           \
    ACTION(QUIT, GENERAL, "quit", "q", "Quit; or close a page such as the help")                                       \
    ACTION(FUNCTIONS, PROFILE, "view-functions", "1", "Show the function list")                                        \
    ACTION(TOP_DOWN, PROFILE, "view-top-down", "2", "Show the top-down tree")                                          \
    ACTION(NEIGHBOURS, PROFILE, "view-callers-callees", "3", "Show one function's callers and callees")                \
    ACTION(FLAME, PROFILE, "view-flame", "4", "Show the flame graph")                                                  \
    ACTION(THREADS, PROFILE, "view-threads", "5", "Show the threads over time")                                        \
    ACTION(ANNOTATE, PROFILE, "annotate", "a", "Show the function's source and instructions")                          \
    ACTION(WHOLE_NAME, PROFILE, "whole-name", "V", "Show the name whole, indented by template argument")               \
    ACTION(CHILDREN, PROFILE, "self-children", "c", "Sort by self or by children")                                     \
    ACTION(DIRECTION, PROFILE, "direction", "g", "Unfold into callers or into callees")                                \
    ACTION(INLINES, PROFILE, "inlines", "I", "Turn inlined frames on or off")                                          \
    ACTION(TEMPLATES, PROFILE, "templates", "T", "Template arguments: full, short or merged")                          \
    ACTION(GROUPING, PROFILE, "rows", "s", "Rows are functions, lines, files or modules")                              \
    ACTION(PERCENT, PROFILE, "percent", "%", "Percentages of what is left or of the whole; in a diff, shares")         \
    ACTION(NEXT_EVENT, PROFILE, "next-event", "Tab", "Switch to the next event")                                       \
    ACTION(CPU_STATE, PROFILE, "on-off-cpu", "W", "Count one state of the threads, or all; live, turn --wall on")      \
    ACTION(STATE_COLUMNS, PROFILE, "state-columns", "Y", "Split the rows into running, runnable and blocked")          \
    ACTION(WAITS, PROFILE, "waits", "y", "List what the threads waited for")                                           \
    ACTION(BLAME, PROFILE, "blame", "b", "Charge waits for a mutex to the stack that held it")                         \
    ACTION(IDLE, PROFILE, "idle-threads", "Z", "Show or hide the idle threads")                                        \
    ACTION(INFORMATION, PROFILE, "information", "i", "Show what was recorded, and how far to trust it")                \
    ACTION(SAVE, PROFILE, "save", "w", "Save the profile")                                                             \
    ACTION(FOCUS, FILTER, "focus", "f", "Focus on the function and what it calls")                                     \
    ACTION(DROP, FILTER, "drop", "x", "Drop the stacks that hold the function")                                        \
    ACTION(MERGE, FILTER, "merge", "m", "Merge the function into its callers")                                         \
    ACTION(COLLAPSE, FILTER, "collapse-recursion", "r", "Collapse recursion")                                          \
    ACTION(KEEP_PATTERN, FILTER, "keep-pattern", "F", "Keep only the stacks that hold a match of a pattern")           \
    ACTION(DROP_PATTERN, FILTER, "drop-pattern", "X", "Drop the stacks that hold a match of a pattern")                \
    ACTION(HIDE_PATTERN, FILTER, "hide-pattern", "M", "Merge the matches of a pattern into their callers")             \
    ACTION(HIDE_STANDARD, FILTER, "hide-standard-library", "S", "Charge the standard library to your own code")        \
    ACTION(MINE, FILTER, "own-code", "O", "Charge all that is not your own code to what is")                           \
    ACTION(HIDE_FILE, FILTER, "hide-file", "P", "Merge the functions whose source path matches a pattern")             \
    ACTION(HIDE_MODULE, FILTER, "hide-module", "D", "Merge the function's module into its callers")                    \
    ACTION(ONLY_MODULE, FILTER, "only-module", "d", "Count only samples in this module")                               \
    ACTION(ONLY_THREAD, FILTER, "only-thread", "t", "Count only this thread, or the row's busiest")                    \
    ACTION(EARLIER, FILTER, "earlier", "<", "Move the time range earlier")                                             \
    ACTION(LATER, FILTER, "later", ">", "Move the time range later")                                                   \
    ACTION(UNDO, FILTER, "undo", "u", "Undo the last filter")                                                          \
    ACTION(UNDO_ALL, FILTER, "undo-all", "U", "Remove every filter")                                                   \
    ACTION(PAUSE, LIVE, "pause", "p", "Hold the screen still, or go on; sampling continues")                           \
    ACTION(AFRESH, LIVE, "start-afresh", "z", "Forget the samples so far")                                             \
    ACTION(RECENT, LIVE, "last-seconds", "l", "Count only the last so many seconds")                                   \
    ACTION(OUTPUT, LIVE, "output", "o", "Read the launched command's output")                                          \
    ACTION(CANCEL_DOWNLOADS, LIVE, "cancel-downloads", "K", "Give up downloading debug information")                   \
    ACTION(TOGGLE_FOLD, TREE, "toggle-fold", "Enter +", "Fold or unfold")                                              \
    ACTION(UNFOLD, TREE, "unfold", "Right", "Unfold, or step in")                                                      \
    ACTION(FOLD, TREE, "fold", "Left -", "Fold, or step out")                                                          \
    ACTION(UNFOLD_HOTTEST, TREE, "unfold-hottest", "e", "Unfold the hottest path")                                     \
    ACTION(UNFOLD_ALL, TREE, "unfold-all", "E", "Unfold all")                                                          \
    ACTION(FOLD_ALL, TREE, "fold-all", "C", "Fold all")                                                                \
    ACTION(WALK, NEIGHBOURS, "walk", "Enter Right", "Walk to this caller or callee")                                   \
    ACTION(WALK_BACK, NEIGHBOURS, "walk-back", "Left", "Walk back")                                                    \
    ACTION(ZOOM, FLAME, "zoom", "Enter +", "Zoom in on the frame")                                                     \
    ACTION(ZOOM_OUT, FLAME, "zoom-out", "-", "Zoom out")                                                               \
    ACTION(FRAME_LEFT, FLAME, "frame-left", "Left", "Go to the frame on the left")                                     \
    ACTION(FRAME_RIGHT, FLAME, "frame-right", "Right", "Go to the frame on the right")                                 \
    ACTION(HOTTEST_FRAME, FLAME, "hottest-frame", "e", "Go to the end of the hottest path")                            \
    ACTION(FLIP, FLAME, "flip", "v", "Put the root at the bottom or at the top")                                       \
    ACTION(OPEN_THREAD, THREADS, "open-thread", "Enter", "Show this thread's functions")                               \
    ACTION(MARK_THREAD, THREADS, "mark-thread", "Space +", "Add the thread to those that count, or take it out")       \
    ACTION(TIME_LEFT, THREADS, "time-left", "Left", "Move the time cursor earlier")                                    \
    ACTION(TIME_RIGHT, THREADS, "time-right", "Right", "Move the time cursor later")                                   \
    ACTION(TIME_PEAK, THREADS, "time-peak", "e", "Move the time cursor to the thread's busiest moment")                \
    ACTION(RANGE_START, THREADS, "range-start", "[", "Start the time range at the cursor")                             \
    ACTION(RANGE_END, THREADS, "range-end", "]", "End the time range at the cursor")                                   \
    ACTION(HOTTEST, ANNOTATE, "hottest", "H", "Go to the hottest row")                                                 \
    ACTION(NEXT_HOT, ANNOTATE, "next-hot", "Tab", "Go to the next hot row")                                            \
    ACTION(PREVIOUS_HOT, ANNOTATE, "previous-hot", "Shift-Tab", "Go to the previous hot row")                          \
    ACTION(FOLLOW, ANNOTATE, "follow", "Enter", "Follow a call or jump, or enter an inlined callee")                   \
    ACTION(PREVIOUS_SITE, ANNOTATE, "previous-site", "[", "Go to the previous inline site")                            \
    ACTION(NEXT_SITE, ANNOTATE, "next-site", "]", "Go to the next inline site")                                        \
    ACTION(PANES, ANNOTATE, "source-assembly", "s", "Show source, assembly or both")                                   \
    ACTION(LEFT_PANE, ANNOTATE, "left-pane", "Left", "Go to the left pane")                                            \
    ACTION(RIGHT_PANE, ANNOTATE, "right-pane", "Right", "Go to the right pane")                                        \
    ACTION(OTHER_SIDE, ANNOTATE, "other-side", "b", "In a diff, go to the other side")                                 \
    ACTION(EDITOR, ANNOTATE, "editor", "v", "Open $EDITOR at the line")                                                \
    ACTION(PERCENT_BASE, ANNOTATE, "percent-base", "%", "Percentages of the function or of the profile")               \
    ACTION(SYNTAX, ANNOTATE, "syntax", "M", "AT&T or Intel syntax")                                                    \
    ACTION(PICK, PICKER, "pick", "Enter", "Open the recording, or attach to the process")

#define ACTION_CONSTANT(constant, context, name, keys, help) ACTION_##constant,
enum action {
    ACTIONS(ACTION_CONSTANT) ACTION_COUNT,
};
#undef ACTION_CONSTANT

struct action_row {
    enum context context;
    const char *name;
    const char *keys; /* the default ones, parted by spaces */
    const char *help;
};

extern const struct action_row action_rows[ACTION_COUNT];
const char *context_title(enum context context);
