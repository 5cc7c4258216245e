# Kernel, operations for each byte, speed. The peaks of arithmetic and memory are given in its unit.
set ylabel labels[3]
ridge = given1 / given2
eval log_axis("x", lesser(least[2], ridge), greater(most[2], ridge), "%g")
eval log_axis("y", lesser(least[3], given1), greater(most[3], given1), "%.12g")
set samples 200
plot x < ridge ? x * given2 : given1 linecolor rgb "#555555" linewidth 2 title "measured peaks (f32)", \
    for [i=1:|names1|] $rows using 2:(of_series(i, 3)) linetype i title names1[i]
