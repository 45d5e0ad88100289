# A moving operator stops, its state travels, and it resumes.
kind: freeze
