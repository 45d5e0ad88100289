# Operators move to the weighted median of their neighbours' nodes, which a flood finds.
kind: fermat
