"""The query language and its evaluation, as state machines: no clock and no network.

    text -> grammar.lark, parser -> patterns, conditions -> splitting -> operators -> matchers -> events

buffer      puts an operator's inputs into order of event time    reference   the ground truth
policies    selection, consumption and shedding                   needs       what a query asks of readings
limits      stops a query that explodes                           generation  writes queries of a given shape
functions   the families of functions and of aggregates           names       from a word to its part
connectives the family of operators that combine patterns
columnar    most queries again, on a file's whole columns
pulls       which inputs can wait until they are asked for        gates       keep events until then

A matcher knows nothing of `group by`: matchers/groups.py gives each group one of its own.

A new function, aggregate or operator is a class of its family, as docs/own_operators.md shows. A built-in
one stands in the family's module, with `kind="..."`. The grammar takes any name, and nodes and the ground
truth both run the part as it is.

Only an operator with a sign needs more: its `SIGN`, an entry in `patterns.Connective`, a rule in
grammar.lark, a method of that name and an entry in `_TERMINALS` in `parser`, and its sign in
analysis/replay/assets/look.js.
"""
