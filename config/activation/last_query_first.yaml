# The operators of the query with the highest number give way.
kind: last_query_first
