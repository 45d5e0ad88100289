"""Why events were missed, false, repeated or slow, from the log of a run alone."""
