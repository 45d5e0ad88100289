# Energy is scarce while a node has used more than is due, if its battery is to last mission_s.
kind: rationing
