# An oracle: the cheapest placement of all queries together, under capacities and a delay bound.
kind: integer_program
