"""The query language and its evaluation, as state machines: no clock and no network.

    text -> grammar.lark, parser -> patterns, conditions -> splitting -> operators -> matchers -> events

buffer      puts an operator's inputs into order of event time    reference   the ground truth
policies    selection, consumption and shedding                   needs       what a query asks of readings
limits      stops a query that explodes                           generation  writes queries of a given shape

To add an operator that combines patterns, as `<>` does:

1. Name it and its sign in `patterns.Connective`. `splitting` makes a balanced tree of a chain of them;
   if yours is not associative, join the case of `OVERLAP` there.
2. Give it a rule in grammar.lark, and in `parser` a method of that name and an entry in `_TERMINALS`.
3. Write its `Matcher` in matchers/joins.py, and list it in matchers/__init__.py under the name in lower case.
   If it reads attributes, declare them in `needs`, or they are not loaded from files.
4. Test it in tests/cep/test_matchers.py. Nodes and the ground truth both run it as it is.
   The replay page draws its sign from analysis/replay/assets/look.js.

A new aggregate is a word in the grammar's FUNCTION and a case in `matchers.leaves.Aggregator`.
"""
