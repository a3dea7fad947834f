#include "record/formats/exchange.h"
#include "support/sketch.h"
#include "support/support.h"

static const char *written(struct exchanged *file, const struct query *query) {
    analysis_update(&file->analysis, query);
    return (const char *)exchange_write(&folded_format, &file->analysis).items;
}

Test(folded_write, lines_have_the_command_the_marks_and_the_summed_period) {
    struct exchanged *file = exchange_start();
    sketch_sample(&file->profile, "main:1>mix:2;leaf", 1000, 1);
    sketch_sample(&file->profile, "main:3>mix:4;leaf", 500, 1);
    sketch_sample(&file->profile, "main;mix", 7, 1);
    sketch_sample(&file->profile, "main;mix", 9, 2);
    cr_assert_str_eq(written(file, &(struct query){0}),
                     "thread1;main;mix_[i];leaf 1500\nthread1;main;mix 7\nthread2;main;mix 9\n");
    cr_assert_str_eq(written(file, &(struct query){.no_inlines = true}),
                     "thread1;main;leaf 1500\nthread1;main;mix 7\nthread2;main;mix 9\n");
}

Test(folded_write, a_file_that_was_read_is_written_as_it_was) {
    static const char *const files[] = {
        "app;_start;read;read_[k];copy_[i] 3\napp;_start;run_[j];get_[i] 4\n",
        ";# 5\n",
        "a;b 0.25\na;c 12\n",
        "main;sum<[u8\xef\xbc\x9b 4]> 9223372036854775807\n",
    };
    for (size_t at = 0; at < COUNT_OF(files); at++)
        cr_assert_str_eq(written(exchange_read_folded(files[at]), &(struct query){0}), files[at]);
}

Test(folded_write, names_stay_one_field_of_text) {
    struct exchanged *file = exchange_start();
    sketch_sample(&file->profile, "_start;f", 5, 1);
    struct symbols *symbols = &file->profile.symbols;
    symbols->functions.items[sketch_function(&file->profile, "f")].name =
        pool_add(&symbols->texts, "f<[u8; 4]>\n\x1b 7");
    memcpy(file->profile.trace.threads.items[0].name, "# a;b", sizeof "# a;b");
    cr_assert_str_eq(written(file, &(struct query){0}), ";# a；b;_start;f<[u8； 4]>�� 7 5\n");
    cr_assert_str_eq(exchange_rows(&exchange_round_trip(&folded_format, &file->analysis)->analysis),
                     "_start 0/5, f<[u8; 4]>�� 7 5/5");
}

Test(folded_write, namesakes_in_two_modules_stay_apart) {
    struct exchanged *file = exchange_start();
    sketch_sample(&file->profile, "_start;f;g", 5, 1);
    struct function *functions = file->profile.symbols.functions.items;
    struct function *second = &functions[sketch_function(&file->profile, "g")];
    second->name = functions[sketch_function(&file->profile, "f")].name;
    second->module = trace_add_module(&file->profile.trace, "/lib/other.so", (struct module){.kind = MODULE_FILE});
    cr_assert_str_eq(written(file, &(struct query){0}), "thread1;_start;f;f (other.so) 5\n");
}

Test(folded_write, any_analysis_reads_back_with_the_same_rows) {
    for (uint64_t seed = 1; seed <= 300; seed++) {
        struct exchanged *file = exchange_random(seed);
        ARRAY_EACH (thread, file->profile.trace.threads) {
            free(thread->name);
            thread->name = NULL;
        }
        const struct analysis *again = &exchange_round_trip(&folded_format, &file->analysis)->analysis;
        cr_assert_str_eq(exchange_costs(again), exchange_costs(&file->analysis), "seed %lu", seed);
        if (!file->analysis.query.transforms.count)
            cr_assert_str_eq(exchange_rows(again), exchange_rows(&file->analysis), "seed %lu", seed);
    }
}

Test(folded_write, threads_keep_names_that_are_empty_or_like_comments) {
    static const char *const names[] = {"", "#", "#1", "# x"};
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        struct exchanged *file = exchange_start();
        sketch_sample(&file->profile, "_start;f", 5, 1);
        memcpy(file->profile.trace.threads.items[0].name, names[at], strlen(names[at]) + 1);
        written(file, &(struct query){0});
        cr_assert_str_eq(exchange_round_trip(&folded_format, &file->analysis)->profile.trace.threads.items[0].name,
                         names[at]);
    }
    const struct trace *foreign = &exchange_read_folded(";_start;f 5\napp;_start 3\n# x;_start 2\n")->profile.trace;
    cr_assert(foreign->threads.count == 2 && !*foreign->threads.items[0].name);
    ASSERT_MATCHES(ARRAY_LAST(foreign->notices), "read as comments");
}
