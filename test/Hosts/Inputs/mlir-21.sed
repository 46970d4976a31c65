# Writes a test in MLIR 21's syntax. Each line keeps its number.
s/mode = ([A-Z_]+)/mode = "\1"/
s/(linalg\.map .*), %out: f32\)/\1)/
s/(tosa\.cond_if %\w+) : tensor<1xi1>/\1/
s/%input: tensor<1xi1>/%input: tensor<i1>/
# It has no arithmetic on shapes, and no product of two types.
/@tosa_slice_at_a_computed_start/,/^}/s/.*//
/@tosa_narrow_weights/,/^}/s/.*//
