#include "record/formats/pprof/pprof.h"

#include "record/formats/pprof/message.h"

const struct format pprof_format = {"pprof",     pprof_message_recognize, pprof_read,
                                    pprof_write, {".pb.gz", ".pprof"},    .is_binary = true};
