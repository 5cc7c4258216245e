/* The ktune program. */
#include "tuner/commands/program.h"

int main(int argc, char **argv)
{
    return program_main(argc, argv);
}
