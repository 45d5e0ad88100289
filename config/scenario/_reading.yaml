# For reading a trace. The code has the defaults; a project's file of this name changes them.
