/* remarks_read_gcc. The JSON is an array of three: the producer, the tree of passes, and the tree of records. */
#include "sym/code/remarks.h"

#include "core/base/buffer.h"
#include "core/base/text.h"

#include <jansson.h>

typedef ARRAY(json_t *) json_list;

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

/* The objects of a tree in which each may have "children", level by level. */
static json_list flatten(json_t *roots) {
    json_list all = {0};
    json_t *level = roots;
    for (size_t next = 0;; level = json_object_get(all.items[next++], "children")) {
        for (size_t at = 0; at < json_array_size(level); at++)
            ARRAY_PUSH(all, json_array_get(level, at));
        if (next == all.count)
            return all;
    }
}

static void add_place(struct remarks *remarks, const json_t *location) {
    const char *file = text_at(location, "file");
    json_int_t line = json_integer_value(json_object_get(location, "line"));
    if (file && line > 0 && line < NONE)
        ARRAY_PUSH(remarks->places, {remarks_keep(remarks, text_file_name(file)), (uint32_t)line});
}

/* A message is a list of texts and of the compiler's own objects. Of a call, only what follows the callee is kept. */
static void read_message(struct remarks *remarks, const json_t *message, struct remark *remark) {
    SCOPED(buffer_free) struct buffer text = {0};
    for (size_t at = 0; at < json_array_size(message); at++) {
        const json_t *item = json_array_get(message, at);
        const char *function = text_at(item, "symtab_node");
        const char *parts[] = {json_string_value(item), text_at(item, "stmt"), text_at(item, "expr"), function};
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            buffer_add_text(&text, parts[part] ? parts[part] : "");
        if (function && remark->topic == TOPIC_INLINING) {
            remark->callee = remarks_keep(remarks, function);
            text.count = 0;
        }
    }
    const char *start = buffer_text(&text);
    start += strspn(start, ", \n");
    const char *end = strstr(start, "\n\n"); /* the next note runs on from there */
    OWNED char *first = text_copy_bytes(start, end ? (size_t)(end - start) : strlen(start));
    remark->text = remarks_keep(remarks, first);
}

/* The vectorizer also reports each dead end of its own search, even for a loop that it then vectorizes. */
static bool is_verdict(const char *text) {
    return (text_starts_with(text, "not vectorized") && !strstr(text, "in basic block")) ||
           text_starts_with(text, "couldn't vectorize") || text_starts_with(text, "statement clobbers memory");
}

static void read_record(struct remarks *remarks, const json_t *record, const char *pass) {
    bool passed = text_equal(text_at(record, "kind"), "success");
    bool missed = text_equal(text_at(record, "kind"), "failure");
    struct remark remark = {passed ? REMARK_PASSED : REMARK_MISSED, .first_place = (uint32_t)remarks->places.count};
    if (text_equal(pass, "vect") && (passed || missed))
        remark.topic = TOPIC_VECTORIZING;
    else if (text_equal(pass, "inline") && missed)
        remark.topic = TOPIC_INLINING;
    else if (passed && (text_equal(pass, "slp") || text_equal(pass, "ldist") || text_equal(pass, "loop2_unroll")))
        remark.topic = TOPIC_OTHER;
    else
        return;
    read_message(remarks, json_object_get(record, "message"), &remark);
    if (!*remark.text || (remark.topic == TOPIC_INLINING ? !remark.callee : missed && !is_verdict(remark.text)))
        return;
    remark.symbol = remark.topic == TOPIC_INLINING ? NULL : remarks_keep(remarks, text_at(record, "function"));
    add_place(remarks, json_object_get(record, "location"));
    const json_t *chain = json_object_get(record, "inlining_chain");
    SCOPED(buffer_free) struct buffer declarations = {0};
    for (size_t at = 0; at < json_array_size(chain); at++) {
        const char *declaration = text_at(json_array_get(chain, at), "fndecl");
        buffer_add_text(&declarations, declaration ? declaration : "");
        add_place(remarks, json_object_get(json_array_get(chain, at), "site"));
    }
    remark.declarations = remarks_keep(remarks, buffer_text(&declarations));
    remark.place_count = (uint32_t)remarks->places.count - remark.first_place;
    if (remark.place_count)
        ARRAY_PUSH(remarks->all, remark);
}

bool remarks_read_gcc(struct remarks *remarks, const uint8_t *bytes, size_t size) {
    /* GCC copies the source's strings as they are, whatever their encoding. */
    OWNED char *raw = text_copy_bytes((const char *)bytes, size);
    OWNED char *valid = text_valid(raw);
    json_t *root = json_loads(valid, 0, NULL);
    bool sound = json_is_array(json_array_get(root, 1)) && json_is_array(json_array_get(root, 2));
    json_t *pass_names = json_object();
    json_list passes = flatten(json_array_get(root, 1));
    ARRAY_EACH (pass, passes)
        json_object_set(pass_names, text_at(*pass, "id"), json_object_get(*pass, "name"));
    json_list records = flatten(json_array_get(root, 2));
    ARRAY_EACH (record, records)
        if (text_at(*record, "pass"))
            read_record(remarks, *record, text_at(pass_names, text_at(*record, "pass")));
    ARRAY_FREE(passes);
    ARRAY_FREE(records);
    json_decref(pass_names);
    json_decref(root);
    return sound;
}
