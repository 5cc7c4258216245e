# Series, work, and speed over the peer's.
set ylabel labels[3]
eval log_axis("x", least[2], most[2], prefixed)
set logscale y 2
set yrange [lesser(least[3], 0.5) / 1.1:greater(most[3], 2) * 1.1]
set format y "%.3g"
plot 1 linecolor rgb "#555555" linewidth 2 title "as fast", \
    for [i=1:|names1|] $rows using 2:(of_series(i, 3)) linetype i pointsize 0.6 title names1[i]
