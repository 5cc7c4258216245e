# The last launch. It has no workgroups where the keys are not sliced.
source: join.kc
workgroup: [128]
# Every API allows 65535 groups on each axis.
groups: ["min(JOINS, 65535)", ceil(JOINS / 65535)]
