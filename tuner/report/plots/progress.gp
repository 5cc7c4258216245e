# The least time so far, a trial's number, its time, and whether it won.
set ylabel labels[3]
eval fitting_y_axis(least[1], most[3])
set xrange [0:most[2] + 1]
if (most[2] < 8) {
    set xtics 1
}
set format x "%.0f"
plot $rows using 2:3 linetype 1 pointsize 0.4 title "a trial", \
    $rows using 2:1 with steps linetype 2 linewidth 2 title "the fastest so far", \
    $rows using ($4 > 0 ? $2 : NaN):3 linetype 4 pointtype 6 pointsize 1.4 linewidth 2 title "the winner"
