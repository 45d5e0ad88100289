"""The dispatcher's choice: which copies an operator gets, when replicas of its input each send one."""
