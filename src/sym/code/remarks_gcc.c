/* remarks_read_gcc. The JSON is an array of three: the producer, the tree of passes, and the tree of records. */
#include "sym/code/remarks.h"

#include "core/base/buffer.h"
#include "core/base/text.h"

#include <jansson.h>

typedef ARRAY(json_t *) json_list;

static const struct pass {
    const char *name;
    enum remark_topic topic;
    bool tells_success, tells_failure;
} wanted_passes[] = {
    {"vect", TOPIC_VECTORIZING, true, true},
    {"inline", TOPIC_INLINING, false, true},
    {"slp", TOPIC_OTHER, true},
    {"ldist", TOPIC_OTHER, true},
    {"loop2_unroll", TOPIC_OTHER, true},
};

/* A wanted pass, and what one file's records call it. */
struct pass_id {
    const struct pass *pass;
    const char *id;
};
typedef ARRAY(struct pass_id) pass_ids;

struct span {
    const char *start, *end;
};

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

/* The objects of a tree in which each may have "children", level by level. */
static json_list flatten(json_t *roots) {
    json_list all = {0};
    json_t *level = roots;
    if (json_is_object(roots))
        ARRAY_PUSH(all, roots);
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

static void read_record(struct remarks *remarks, const json_t *record, const struct pass *pass) {
    bool passed = text_equal(text_at(record, "kind"), "success");
    bool missed = text_equal(text_at(record, "kind"), "failure");
    struct remark remark = {passed ? REMARK_PASSED : REMARK_MISSED, .first_place = (uint32_t)remarks->places.count};
    if (!(passed && pass->tells_success) && !(missed && pass->tells_failure))
        return;
    remark.topic = pass->topic;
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

/* Takes the next object or array of a list. Its start is NULL at the list's end, and where it is cut short. */
static struct span next_element(struct span *list) {
    const char *at = list->start;
    while (at < list->end && *at && strchr(", \n", *at))
        at++;
    const char *start = list->start = at;
    if (at == list->end || (*at != '{' && *at != '['))
        return (struct span){0};
    for (size_t depth = 0; at < list->end; at++) {
        if (*at == '"') {
            while (++at < list->end && *at != '"')
                at += *at == '\\' && at + 1 < list->end;
            if (at == list->end)
                break;
        } else if (*at == '{' || *at == '[') {
            depth++;
        } else if ((*at == '}' || *at == ']') && --depth == 0) {
            return (struct span){start, list->start = at + 1};
        }
    }
    return (struct span){0};
}

/* Steps into the array that comes next. */
static bool enter_list(struct span *list) {
    while (list->start < list->end && *list->start && strchr(", \n", *list->start))
        list->start++;
    return list->start < list->end && *list->start++ == '[';
}

/* GCC copies the source's strings as they are, whatever their encoding. */
static json_t *parse(struct span span) {
    OWNED char *raw = text_copy_bytes(span.start, (size_t)(span.end - span.start));
    OWNED char *valid = text_valid(raw);
    return json_loads(valid, 0, NULL);
}

static bool holds(struct span span, const char *text) {
    return memmem(span.start, (size_t)(span.end - span.start), text, strlen(text)) != NULL;
}

static bool may_be_wanted(struct span record, const pass_ids *ids) {
    bool failed = holds(record, "\"failure\"");
    bool succeeded = holds(record, "\"success\"");
    ARRAY_EACH (known, *ids)
        if (((failed && known->pass->tells_failure) || (succeeded && known->pass->tells_success)) &&
            holds(record, known->id))
            return true;
    return false;
}

static bool read_tree(struct remarks *remarks, struct span text, const pass_ids *ids) {
    json_t *root = parse(text);
    json_list records = flatten(root);
    ARRAY_EACH (record, records)
        ARRAY_EACH (known, *ids)
            if (text_equal(text_at(*record, "pass"), known->id))
                read_record(remarks, *record, known->pass);
    ARRAY_FREE(records);
    bool sound = root != NULL;
    json_decref(root);
    return sound;
}

/* One unit's records can take a gigabyte as a tree, and few are wanted. So they are parsed one by one. */
bool remarks_read_gcc(struct remarks *remarks, const uint8_t *bytes, size_t size) {
    struct span rest = {(const char *)bytes, (const char *)bytes + size};
    struct span listed = enter_list(&rest) && next_element(&rest).start ? next_element(&rest) : (struct span){0};
    json_t *tree = listed.start ? parse(listed) : NULL;
    json_list passes = flatten(tree);
    pass_ids ids = {0};
    ARRAY_EACH (pass, passes)
        for (size_t at = 0; at < COUNT_OF(wanted_passes); at++)
            if (text_equal(text_at(*pass, "name"), wanted_passes[at].name) && text_at(*pass, "id"))
                ARRAY_PUSH(ids, {&wanted_passes[at], text_at(*pass, "id")});
    bool sound = tree && enter_list(&rest);
    for (struct span record; sound && (record = next_element(&rest)).start;)
        sound = !may_be_wanted(record, &ids) || read_tree(remarks, record, &ids);
    ARRAY_FREE(ids);
    ARRAY_FREE(passes);
    json_decref(tree);
    return sound && rest.start < rest.end && *rest.start == ']';
}
