#include "sym/kernel/kernel_code.h"

#include "core/base/text.h"
#include "sym/kernel/kernel.h"
#include "sym/locate/files.h"
#include "sym/locate/paths.h"

#include <sys/utsname.h>
#include <unistd.h>

enum {
    LARGEST_CODE = 1 << 17,
    PAGE_BYTES = 4096, /* the kernel moves by whole pages from boot to boot */
};

struct kernel_code {
    int core; /* -1 without it */
    struct image *vmlinux;
    Elf *elf;
    struct symbol_index symbols; /* the vmlinux's */
};

static text_array vmlinux_places(const struct build_id *id, const struct search_paths *paths) {
    static const char *const by_release[][2] = {{SYSTEM_DEBUG_FOLDER "/boot/vmlinux-", ""},
                                                {SYSTEM_DEBUG_FOLDER "/lib/modules/", "/vmlinux"},
                                                {"/lib/modules/", "/build/vmlinux"},
                                                {"/boot/vmlinux-", ""}};
    text_array places = {0};
    ARRAY_EACH (folder, paths->debug_folders) {
        ARRAY_PUSH(places, text_format("%s/vmlinux", *folder));
        ARRAY_PUSH(places, path_by_build_id(*folder, id, ".debug"));
    }
    ARRAY_PUSH(places, path_by_build_id(SYSTEM_DEBUG_FOLDER, id, ".debug"));
    struct utsname system;
    for (size_t at = 0; at < COUNT_OF(by_release) && uname(&system) == 0; at++)
        ARRAY_PUSH(places, text_format("%s%s%s", by_release[at][0], system.release, by_release[at][1]));
    return places;
}

static void open_vmlinux(struct kernel_code *code, const struct module *module, const struct search_paths *paths) {
    SCOPED(text_array_free) text_array places = vmlinux_places(&module->build_id, paths);
    ARRAY_EACH (place, places) {
        struct image *image = image_open_in_place(*place);
        if (image && image_is_build(image, &module->build_id) && !image->lacks_code) {
            code->vmlinux = image;
            code->elf = image_elf(image);
            symbol_index_add_elf(&code->symbols, code->elf, image->architecture);
            return;
        }
        image_free(image);
    }
}

struct kernel_code *kernel_code_open(const struct module *module, const struct search_paths *paths) {
    struct kernel_code *code = memory_zeroed(1, sizeof *code);
    bool is_core = text_equal(module->path, KERNEL_MODULE_NAME);
    code->core = file_open_regular("/proc/kcore", NULL);
    if (code->core >= 0 && !(kernel_is_running_here(module) && (!is_core || module->base == kernel_text_base())))
        descriptor_close(&code->core);
    if (code->core < 0 && is_core && module->build_id.size)
        open_vmlinux(code, module, paths);
    return code;
}

void kernel_code_free(struct kernel_code *code) {
    if (!code)
        return;
    descriptor_close(&code->core);
    symbol_index_free(&code->symbols);
    elf_release(&code->elf);
    image_free(code->vmlinux);
    free(code);
}

bool core_file_read(int core, uint64_t address, size_t size, struct buffer *bytes) {
    elf_version(EV_CURRENT);
    SCOPED(elf_release) Elf *elf = elf_begin(core, ELF_C_READ, NULL);
    GElf_Phdr segment;
    for (int at = 0; elf && gelf_getphdr(elf, at, &segment); at++) {
        uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || offset >= segment.p_filesz)
            continue;
        ARRAY_RESIZE(*bytes, LESSER(size, segment.p_filesz - offset), 0);
        return pread(core, bytes->items, bytes->count, (off_t)(segment.p_offset + offset)) == (ssize_t)bytes->count;
    }
    return false;
}

bool kernel_code_read(const struct kernel_code *code, const struct symbol *symbol, struct buffer *bytes) {
    size_t size = LESSER(symbol->end - symbol->start, LARGEST_CODE);
    if (code->core >= 0)
        return core_file_read(code->core, symbol->start, size, bytes);
    const struct symbol *found = NULL;
    if (!code->vmlinux || !image_is_intact(code->vmlinux))
        return false;
    ARRAY_EACH (linked, code->symbols.symbols) {
        if ((symbol->start - linked->start) % PAGE_BYTES || !text_equal(linked->name, symbol->name))
            continue;
        if (found && found->start != linked->start)
            return false;
        found = linked;
    }
    size_t available = 0;
    const uint8_t *start = found ? image_bytes_at(code->vmlinux, found->start, &available) : NULL;
    if (start)
        buffer_add(bytes, start, LESSER(LESSER(size, available), found->sized ? found->end - found->start : size));
    return bytes->count && image_is_intact(code->vmlinux);
}
