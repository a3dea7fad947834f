/* A bounds-checked cursor over bytes. A read past the end gives zeros and sets `failed`, which stays set, so a
 * parser reads a whole record and checks once. */
#pragma once

#include "core/base/memory.h"

#include <endian.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct reader {
    const uint8_t *bytes;
    size_t size, at;
    bool swap; /* the bytes are in the other byte order than the host's */
    bool failed;
};

static inline struct reader reader_over(const void *bytes, size_t size, bool swap) {
    return (struct reader){.bytes = bytes, .size = size, .swap = swap};
}

static inline size_t reader_left(const struct reader *reader) {
    return reader->size - reader->at;
}

static inline void reader_fail(struct reader *reader) {
    reader->failed = true;
    reader->size = reader->at;
}

/* Steps over `count` items and returns where they start, or NULL. */
static inline const uint8_t *reader_take(struct reader *reader, uint64_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > reader_left(reader) || !reader->bytes) {
        reader_fail(reader);
        return NULL;
    }
    reader->at += size;
    return reader->bytes + reader->at - size;
}

/* Steps over `count` items and returns a reader of those alone. */
static inline struct reader reader_part(struct reader *reader, uint64_t count, size_t item_size) {
    const uint8_t *bytes = reader_take(reader, count, item_size);
    return (struct reader){bytes, bytes ? count * item_size : 0, 0, reader->swap, !bytes};
}

static inline void reader_copy(struct reader *reader, void *out, size_t size) {
    const uint8_t *bytes = reader_take(reader, 1, size);
    if (bytes)
        memcpy(out, bytes, size);
    else
        memset(out, 0, size);
}

static inline uint8_t reader_u8(struct reader *reader) {
    uint8_t value;
    reader_copy(reader, &value, sizeof value);
    return value;
}

static inline uint16_t reader_u16(struct reader *reader) {
    uint16_t value;
    reader_copy(reader, &value, sizeof value);
    return reader->swap ? __builtin_bswap16(value) : value;
}

static inline uint32_t reader_u32(struct reader *reader) {
    uint32_t value;
    reader_copy(reader, &value, sizeof value);
    return reader->swap ? __builtin_bswap32(value) : value;
}

static inline uint64_t reader_u64(struct reader *reader) {
    uint64_t value;
    reader_copy(reader, &value, sizeof value);
    return reader->swap ? __builtin_bswap64(value) : value;
}

/* Of 64 bits if `wide`, else of 32. */
static inline uint64_t reader_word(struct reader *reader, bool wide) {
    return wide ? reader_u64(reader) : reader_u32(reader);
}

static inline uint64_t reader_varint(struct reader *reader) {
    if (__builtin_expect(reader->at < reader->size && reader->bytes[reader->at] < 0x80, true))
        return reader->bytes[reader->at++];
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->at < reader->size; shift += 7) {
        uint8_t byte = reader->bytes[reader->at++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader_fail(reader);
    return 0;
}

/* The same without a branch on its length, for where that cannot be predicted. */
static inline uint64_t reader_erratic_varint(struct reader *reader) {
    uint32_t word = UINT32_MAX;
    if (reader_left(reader) >= sizeof word)
        memcpy(&word, reader->bytes + reader->at, sizeof word);
    word = le32toh(word);
    uint32_t ends = ~word & 0x80808080;
    if (!ends)
        return reader_varint(reader);
    reader->at += (unsigned)__builtin_ctz(ends) / 8 + 1;
    word &= ends ^ (ends - 1);
    return (word & 0x7f) | (word >> 1 & 0x7f << 7) | (word >> 2 & 0x7f << 14) | (word >> 3 & 0x7f << 21);
}

static inline int64_t zigzag_decode(uint64_t value) {
    return (int64_t)(value >> 1 ^ -(value & 1));
}

static inline int64_t reader_signed_varint(struct reader *reader) {
    return zigzag_decode(reader_varint(reader));
}

/* A string that ends in NUL within the bytes, or "". */
static inline const char *reader_string(struct reader *reader) {
    size_t length = reader_left(reader) ? strnlen((const char *)reader->bytes + reader->at, reader_left(reader)) : 0;
    const uint8_t *bytes = reader_take(reader, length + 1, 1);
    return bytes ? (const char *)bytes : "";
}
