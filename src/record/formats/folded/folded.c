#include "record/formats/folded/folded.h"

#include "record/formats/folded/lines.h"

const struct format folded_format = {"folded", folded_lines_recognize, folded_read, folded_write, {".folded"}};
