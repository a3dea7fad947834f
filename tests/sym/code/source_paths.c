#include "sym/code/source_paths.h"
#include "support/support.h"

SCRATCH_SUITE(source_paths);

Test(source_paths, rusts_library_is_in_the_toolchain_of_its_commit) {
    run_ok(
        "for commit in 0123456789 fedcba9876; do folder=.rustup/toolchains/$commit/lib/rustlib; mkdir -p $folder/src; "
        "echo \"version = '1.0.0 ($commit 2020-01-01)'\" >$folder/multirust-channel-manifest.toml; done");
    unsetenv("RUSTUP_HOME");
    SCOPED(text_array_free)
    text_array places = source_places("/rustc/fedcba9876543210/library/core/src/a.rs", &(struct search_paths){0});
    ASSERT_MATCHES(places.items[0], "toolchains/fedcba9876/lib/rustlib/src/rust/library/core/src/a.rs$");
    ASSERT_MATCHES(places.items[1], "^/rustc/");
}
