/* remarks_read_clang. Each remark is a YAML document, as LLVM's "Remarks" page describes. */
#include "sym/code/remarks.h"

#include "core/base/buffer.h"
#include "core/base/text.h"

#include <yaml.h>

/* NULL unless the node, which may be NULL, is a scalar. */
static const char *text_of(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static yaml_node_t *member(yaml_document_t *document, const yaml_node_t *mapping, const char *key) {
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start; pair < mapping->data.mapping.pairs.top;
         pair++)
        if (text_equal(text_of(yaml_document_get_node(document, pair->key)), key))
            return yaml_document_get_node(document, pair->value);
    return NULL;
}

/* The first values of the arguments make up the sentence. Of a call, only what follows the caller is kept. */
static void read_arguments(struct remarks *remarks, yaml_document_t *document, const yaml_node_t *list,
                           struct remark *remark) {
    SCOPED(buffer_free) struct buffer text = {0};
    for (const yaml_node_item_t *item = list->data.sequence.items.start; item < list->data.sequence.items.top; item++) {
        const yaml_node_t *argument = yaml_document_get_node(document, *item);
        if (!argument || argument->type != YAML_MAPPING_NODE ||
            argument->data.mapping.pairs.start == argument->data.mapping.pairs.top)
            continue;
        const char *key = text_of(yaml_document_get_node(document, argument->data.mapping.pairs.start->key));
        const char *value = text_of(yaml_document_get_node(document, argument->data.mapping.pairs.start->value));
        buffer_add_text(&text, value ? value : "");
        if (text_equal(key, "Callee"))
            remark->callee = remarks_keep(remarks, value);
        if (text_equal(key, "Caller") && remark->topic == TOPIC_INLINING)
            text.count = 0;
    }
    const char *start = buffer_text(&text);
    if (remark->topic == TOPIC_INLINING) {
        start += strspn(start, "': ");
        start += text_starts_with(start, "because ") ? strlen("because ") : 0;
    }
    remark->text = remarks_keep(remarks, start);
}

static void read_remark(struct remarks *remarks, yaml_document_t *document, const yaml_node_t *root) {
    const char *tag = (const char *)root->tag;
    const char *pass = text_of(member(document, root, "Pass"));
    struct remark remark = {text_equal(tag, "!Passed")           ? REMARK_PASSED
                            : text_starts_with(tag, "!Analysis") ? REMARK_ANALYSIS
                                                                 : REMARK_MISSED,
                            .place_count = 1};
    if (text_equal(pass, "loop-vectorize") || text_equal(pass, "transform-warning"))
        remark.topic = TOPIC_VECTORIZING;
    else if (text_equal(pass, "inline") && remark.kind == REMARK_MISSED)
        remark.topic = TOPIC_INLINING;
    else if (remark.kind == REMARK_PASSED &&
             (text_equal(pass, "slp-vectorizer") || text_equal(pass, "loop-idiom") || text_equal(pass, "loop-unroll")))
        remark.topic = TOPIC_OTHER;
    else
        return;
    const yaml_node_t *location = member(document, root, "DebugLoc");
    const yaml_node_t *arguments = member(document, root, "Args");
    const char *file = text_of(member(document, location, "File"));
    const char *line = text_of(member(document, location, "Line"));
    remark.symbol = remarks_keep(remarks, text_of(member(document, root, "Function")));
    if (!file || !line || !remark.symbol || !arguments || arguments->type != YAML_SEQUENCE_NODE)
        return;
    read_arguments(remarks, document, arguments, &remark);
    if (remark.topic == TOPIC_INLINING && !remark.callee)
        return;
    remark.first_place =
        ARRAY_PUSH(remarks->places, {remarks_keep(remarks, text_file_name(file)), (uint32_t)strtoul(line, NULL, 10)});
    ARRAY_PUSH(remarks->all, remark);
}

bool remarks_read_clang(struct remarks *remarks, const uint8_t *bytes, size_t size) {
    if (!size)
        return true;
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        memory_exhausted();
    yaml_parser_set_input_string(&parser, bytes, size);
    bool sound = true;
    for (bool more = true; more && sound;) {
        yaml_document_t document;
        if (!(sound = yaml_parser_load(&parser, &document)))
            break;
        const yaml_node_t *root = yaml_document_get_root_node(&document);
        more = root != NULL;
        /* LLVM ends each document with "...", so one without that was cut short. */
        sound = !root || (root->tag[0] == '!' && !document.end_implicit);
        if (root && sound)
            read_remark(remarks, &document, root);
        yaml_document_delete(&document);
    }
    yaml_parser_delete(&parser);
    return sound;
}
