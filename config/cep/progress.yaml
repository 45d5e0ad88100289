# An event waits until every input has told of progress past it, or for buffer_s.
kind: progress
