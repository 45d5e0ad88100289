# The new host fetches the events that a moving operator holds from the nodes that made them.
kind: rebuild
