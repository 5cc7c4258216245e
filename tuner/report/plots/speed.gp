# Series, work, speed.
set ylabel labels[3]
eval log_axis("x", least[2], most[2], prefixed)
eval fitting_y_axis(least[3], most[3])
plot for [i=1:|names1|] $rows using 2:(of_series(i, 3)) linetype i title names1[i]
