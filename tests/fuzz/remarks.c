/* Reads any bytes as either compiler's optimization records. */
#include "sym/code/remarks.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    SCOPED(remarks_free) struct remarks remarks = {0};
    remarks_read_gcc(&remarks, bytes, size);
    remarks_read_clang(&remarks, bytes, size);
    ARRAY_EACH (remark, remarks.all)
        if (!remark->text || remark->first_place + remark->place_count > remarks.places.count)
            abort();
    return 0;
}
