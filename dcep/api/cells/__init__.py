"""Writes a class of a notebook's cell, or of a script, down as one file, with all that it refers to.

The file's digest keys the run cache, so it must do what the class does. `writing` puts it together from the
text of each definition and the present value of each constant. It is then executed, and `likeness` compares
what it defines with the class. A class that fails either step has no source, and none of its runs is cached.
"""
