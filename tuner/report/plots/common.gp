# What every plot shares. plot.c has set as_png, heading, subheading, $rows, and for each column its
# labels[], and its least[] and most[] or its array of names.
set encoding utf8
if (as_png) {
    set terminal pngcairo size 1520,880 font "sans-serif,10" fontscale 2 linewidth 2 pointscale 2 noenhanced
} else {
    set terminal svg size 760,440 dynamic font "sans-serif,13" noenhanced background "white"
}

set label 1 heading at screen 0.02,0.955 font ",15"
set label 2 subheading at screen 0.02,0.905 textcolor rgb "#555555"
set tmargin at screen 0.85
set bmargin at screen 0.15
set lmargin at screen 0.16 # gnuplot drops a title that wide numbers push out
set rmargin at screen 0.65
set border 3 linecolor rgb "#555555"
set tics nomirror out
set grid linetype 1 linewidth 1 linecolor rgb "#e4e4e4"
set key at screen 0.65,0.85 left top Left reverse samplen 1.5 spacing 1.2
set xlabel labels[2]

# Okabe and Ito's colours, which colour-blind readers can tell apart. Each has a shape of its own too.
set linetype 1 linecolor rgb "#0072b2" pointtype 7
set linetype 2 linecolor rgb "#d55e00" pointtype 8
set linetype 3 linecolor rgb "#009e73" pointtype 4
set linetype 4 linecolor rgb "#000000" pointtype 2
set linetype 5 linecolor rgb "#cc79a7" pointtype 13
set linetype 6 linecolor rgb "#e69f00" pointtype 11
set linetype 7 linecolor rgb "#56b4e9" pointtype 6
set linetype 8 linecolor rgb "#777777" pointtype 1
set pointsize 0.8

# A short range is widened to whole powers of ten, so that the axis has at least two numbers.
lesser(a, b) = a < b ? a : b
greater(a, b) = a > b ? a : b
log_axis(axis, low, high, form) = sprintf("set logscale %s; set %srange [%e:%e]; set format %s '%s'", \
    axis, axis, lesser(low / 1.5, high > 100 * low ? low : 10.0**floor(log10(low))), \
    greater(high * 1.5, high > 100 * low ? high : 10.0**ceil(log10(high * 1.001))), axis, form)
fitting_y_axis(low, high) = high > 30 * low ? log_axis("y", low, high, "%.12g") \
                                            : sprintf("set yrange [0:%e]", 1.1 * high)
prefixed = "%.0s%c"
of_series(i, c) = column(1) == i ? column(c) : NaN
