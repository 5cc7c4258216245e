# Parameter and percentage, the greatest first.
set ylabel labels[1]
set lmargin at screen 0.33
set rmargin at screen 0.96
set xrange [0:100]
set yrange [|names1| - 0.4:-0.6]
set grid noytics
plot $rows using 2:0:(0):2:($0 - 0.35):($0 + 0.35):ytic(names1[int($1)]) \
    with boxxyerror fillstyle solid noborder linetype 1 notitle
