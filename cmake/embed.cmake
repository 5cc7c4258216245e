# Run with -P. Writes OUTPUT, which defines the bytes of INPUT and a zero as the array NAME.
file(READ "${INPUT}" digits HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${digits}")
file(WRITE "${OUTPUT}" "const char ${NAME}[] = {${bytes}0};\n")
