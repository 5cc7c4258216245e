# Variant, one size, and perhaps another.
eval log_axis("x", least[2], most[2], prefixed)
if (|labels| == 3) {
    set ylabel labels[3]
    eval log_axis("y", least[3], most[3], prefixed)
    plot for [i=1:|names1|] $rows using 2:(of_series(i, 3)) linetype i title names1[i]
} else {
    set ylabel labels[1]
    set lmargin at screen 0.33
    set rmargin at screen 0.96
    set yrange [0.5:|names1| + 0.5]
    plot $rows using 2:1:ytic(names1[int($1)]) linetype 1 notitle
}
