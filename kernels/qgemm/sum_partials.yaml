# The last launch of a split-K variant. It has no workgroups where k is not split.
source: sum_partials.kc
workgroup: [SUM_WIDTH, SUM_WAYS]
groups: [SUM_GROUPS]
shared: [{name: shares, type: f32x4, size: SUM_WIDTH * SUM_WAYS}]
