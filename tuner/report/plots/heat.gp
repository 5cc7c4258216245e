# Tile, workgroup, percentage of the best speed, and whether any config failed, is over a limit, or won.
set ylabel labels[1]
set cblabel labels[3]
set lmargin at screen 0.21
set bmargin at screen 0.25
set rmargin at screen 0.72
set colorbox user origin 0.74,0.25 size 0.025,0.6
set key at screen 0.835,0.85
set xrange [0.5:|names2| + 0.5]
set yrange [0.5:|names1| + 0.5]
set cbrange [0:100]
set palette defined (0 "#ffffcc", 1 "#a1dab4", 2 "#41b6c4", 3 "#2c7fb8")
set xtics rotate by 45 right
set tics scale 0
unset grid
set datafile missing "nan"
plot $rows using 2:1:xtic(names2[int($2)]):ytic(names1[int($1)]) pointtype -1 notitle, \
    $rows using 2:1:(0.48):(0.46):3 with boxxyerror fillstyle solid noborder linecolor palette notitle, \
    $rows using ($3 == 100 ? $2 : NaN):1 linetype 4 pointtype 7 title "fastest trial", \
    $rows using ($6 > 0 ? $2 : NaN):1 linetype 2 pointtype 6 pointsize 1.4 linewidth 2 title "winner", \
    $rows using ($4 > 0 ? $2 - 0.28 : NaN):1 linetype 4 pointtype 2 linewidth 1.5 title "failed", \
    $rows using ($5 > 0 ? $2 + 0.28 : NaN):1 linetype 4 pointtype 8 title "over a limit"
