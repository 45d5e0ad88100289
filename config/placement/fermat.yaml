# Operators move to the weighted median of their neighbours' nodes, which a flood finds.
kind: fermat
bounded: true  # false floods the whole network for every search
flood_s: 1.0  # the wait for a flood to echo
