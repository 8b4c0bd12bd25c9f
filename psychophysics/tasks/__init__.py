"""Response modes: one module for each value of a design's `procedure.answers`."""
