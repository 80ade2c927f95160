"""Functions that are derived in memory from those of a generated module, when first needed.

A module states each constraint once, in a check that stops at the first mismatch. `listing` derives
the variant that goes on, and `fusing` the one that builds as it checks. Both read the check's own
source, and know nothing of JSON Schema. They rely on the forms that the emitter writes:

- `_check_NAME` and `_build_NAME` belong to one schema, and their parameter is `value`.
- A refusal is `return` with a new Mismatch, the `mismatch` of an inner check, or one of the
  runtime's `missing`, `unexpected` and `wrong_tag`. Any other `return` gives the verdict of a
  union's arm, or is the function's last statement.
- A variable is assigned in the block that uses it. Tests have no side effects.
"""
