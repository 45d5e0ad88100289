# For the scenarios' phases. The code has the defaults; a project's file of this name changes them.
