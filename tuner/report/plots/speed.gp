# Series, work, speed.
set ylabel labels[3]
eval log_axis("x", least[2], most[2], prefixed)
if (most[3] > 30 * least[3]) {
    eval log_axis("y", least[3], most[3], "%g")
} else {
    set yrange [0:1.1 * most[3]]
}
plot for [i=1:|names1|] $rows using 2:(of_series(i, 3)) linetype i title names1[i]
