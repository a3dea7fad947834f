#include "sym/dwarf/split_units.h"

#include "core/base/text.h"
#include "sym/locate/paths.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <errno.h>

enum place {
    PLACE_PACKAGE,
    PLACE_BESIDE,
    PLACE_OF_BUILD,
    PLACE_COUNT,
};

/* By place; NULL where there is no file. */
struct candidates {
    struct image *images[PLACE_COUNT];
};

static void candidates_free(struct candidates *candidates) {
    for (size_t place = 0; place < PLACE_COUNT; place++)
        image_free(candidates->images[place]);
}

static const char *own_text(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr(die, attribute, &found));
}

const char *split_unit_name(Dwarf_Die *unit) {
    const char *name = own_text(unit, DW_AT_dwo_name);
    return name ? name : own_text(unit, DW_AT_GNU_dwo_name);
}

/* What is relative counts from the folder of the file with the skeleton, with its links followed. May be NULL. */
static char *path_at(enum place place, const struct dwarf_file *file, Dwarf_Die *skeleton) {
    const char *own_path = file->in_place ? file->in_place->real_path : NULL;
    if (place == PLACE_PACKAGE)
        return own_path ? text_format("%s.dwp", own_path) : NULL;
    const char *name = split_unit_name(skeleton);
    if (name[0] == '/')
        return place == PLACE_BESIDE ? text_copy(name) : NULL;
    const char *built_in = place == PLACE_OF_BUILD ? own_text(skeleton, DW_AT_comp_dir) : NULL;
    if (built_in && built_in[0] == '/')
        return text_format("%s/%s", built_in, name);
    OWNED char *beside = own_path ? path_folder(own_path) : NULL;
    return beside ? text_format("%s%s%s%s", beside, built_in ? built_in : "", built_in ? "/" : "", name) : NULL;
}

static bool open_candidates(struct candidates *candidates, const struct dwarf_file *file, Dwarf_Die *skeleton,
                            struct error *error) {
    for (enum place place = 0; place < PLACE_COUNT; place++) {
        OWNED char *path = path_at(place, file, skeleton);
        if (path && !(candidates->images[place] = image_open_in_place(path)) &&
            (errno == EINVAL || errno == EFBIG || errno == ETXTBSY))
            return FAIL(error, "cannot open %s: %s", path, image_failure(errno));
    }
    return true;
}

/* libdw does not say which file it took, so that is told by its size. */
static struct image *take_candidate(struct candidates *candidates, Dwarf *taken) {
    size_t size = 0;
    elf_rawfile(dwarf_getelf(taken), &size);
    for (size_t place = 0; place < PLACE_COUNT; place++) {
        struct image *image = candidates->images[place];
        if (image && image->size == size) {
            candidates->images[place] = NULL;
            return image;
        }
    }
    return NULL;
}

struct image *split_unit_open(const struct dwarf_file *file, Dwarf_Die *skeleton, Dwarf_Die *root,
                              struct error *error) {
    SCOPED(candidates_free) struct candidates candidates = {0};
    if (!open_candidates(&candidates, file, skeleton, error))
        return NULL;
    bool is_found = dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, root, NULL, NULL, NULL) == 0 && root->addr;
    Dwarf *taken = is_found ? dwarf_cu_getdwarf(root->cu) : NULL;
    struct image *image = taken && !dwarf_would_open_another(taken) ? take_candidate(&candidates, taken) : NULL;
    if (image)
        return image;
    if (candidates.images[PLACE_PACKAGE])
        error_set(error, ERROR_FAILURE,
                  _ELFUTILS_PREREQ(0, 191) ? "%s lacks a unit, or is from another build. Make it again with dwp"
                                           : "libdw reads %s only from version 0.191 on. Keep the .dwo files",
                  candidates.images[PLACE_PACKAGE]->path);
    else
        error_set(error, ERROR_FAILURE,
                  "%s was not found, or is from another build. Keep it beside the binary or where it was built",
                  split_unit_name(skeleton));
    return NULL;
}
