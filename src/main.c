/* Only the entry point, so that the tests can link all the rest. */
#include "ui/cli/dispatch.h"

int main(int count, char **arguments) {
    return commands_dispatch(count, arguments);
}
