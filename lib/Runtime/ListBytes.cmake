# Writes the bytes of the file INPUT to OUTPUT, as the entries of a C array.

file(READ "${INPUT}" digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," entries "${digits}")
file(WRITE "${OUTPUT}" "${entries}\n")
