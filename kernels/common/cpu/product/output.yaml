# What every product on the cpu backend passes after isa.yaml's arguments.
#
# Needs: OUT_ID.
# Gives: the argument `out_type`.
args:
  - {name: out_type, type: u32, value: OUT_ID}
