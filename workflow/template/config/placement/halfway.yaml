# placement=halfway: the policy in halfway.py, and its settings.
kind: halfway
share: 0.5  # of the way from the sink to an operator's nearest child
