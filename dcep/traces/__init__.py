"""From files to movement, contacts and readings.

reading   `read_trace`, which tells the format        formats   a reader for each
base      what a reader is given and gives back       tables    what the readers of tables share
samples   from timed positions to movement            replay    the settings of a run that plays a file
rows      what a plug-in reads, checked
"""
