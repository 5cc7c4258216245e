# The last launch of a split-K GEMM. It has no workgroups where k is not split.
#
# Needs: what partials.yaml gives.
# Gives: the launch.
source: sum_partials.kc
workgroup: [SUM_WIDTH, SUM_WAYS]
groups: [SUM_GROUPS, batch]
shared: [{name: shares, type: ACCx4, size: SUM_WIDTH * SUM_WAYS}]
