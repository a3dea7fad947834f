#include "ui/cli/commands.h"

int main(int count, char **arguments) {
    return commands_dispatch(count, arguments);
}
